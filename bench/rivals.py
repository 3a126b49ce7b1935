"""Other ways to bound a posterior. Each returns the bounds, and its gap if it has one."""

import itertools
import math

import numpy as np
import pyagrum as gum
import pyscipopt

MOST_ENTRIES = 2**26


class TooLarge(Exception):
    pass


def needed(net, target, evidence):
    """The nodes that are not barren, the target first."""
    names = list(dict.fromkeys([target, *evidence]))
    for name in names:
        names += [parent for parent in net[name].parents if parent not in names]
    return [net[name] for name in names]


def eliminate(net, target, evidence, table_of, tidy=lambda table: table):
    """P(target, evidence), as (choices, states). A node's table has a first axis of choices."""
    nodes, factors = needed(net, target, evidence), []
    for node in nodes:
        family = [*node.parents, node.name]
        table = table_of(node).reshape(-1, *(len(net[name].states) for name in family))
        seen = [net[n].states.index(evidence[n]) if n in evidence else slice(None) for n in family]
        factors.append(([name for name in family if name not in evidence], table[:, *seen]))

    def shape(group):
        scope = list(dict.fromkeys(name for names, _ in group for name in names))
        return scope, math.prod([len(t) for _, t in group] + [len(net[n].states) for n in scope])

    def multiply(group):
        scope, size = shape(group)
        if size > MOST_ENTRIES:
            raise TooLarge
        product = np.ones([1] * (len(scope) + 1))
        for names, table in group:
            table = table.transpose(0, *(1 + np.argsort([scope.index(n) for n in names], None)))
            table = np.expand_dims(table, [1 + at for at, n in enumerate(scope) if n not in names])
            product = product[:, None] * table
            product = product.reshape(-1, *product.shape[2:])
        return scope, product

    hidden = [node.name for node in nodes[1:] if node.name not in evidence]
    while hidden:
        name = min(hidden, key=lambda name: shape([f for f in factors if name in f[0]])[1])
        hidden.remove(name)
        scope, product = multiply([factor for factor in factors if name in factor[0]])
        factors = [factor for factor in factors if name not in factor[0]]
        factors.append(([n for n in scope if n != name], tidy(product.sum(1 + scope.index(name)))))
    return multiply(factors)[1]


def enumeration(net, target, evidence, seconds):
    def every_choice(node):
        if math.prod(len(row.vertices) for row in node.rows) * node.rows.lower.size > MOST_ENTRIES:
            raise TooLarge
        return np.array(list(itertools.product(*(row.vertices for row in node.rows))))

    joint = eliminate(net, target, evidence, every_choice)
    joint = joint[joint.any(1)]
    joint /= joint.sum(1, keepdims=True)
    return joint.min(0), joint.max(0), 0.0


def scip(net, target, evidence, seconds):
    """The multilinear program, with a variable for each entry of each table of an elimination."""
    count = len(net[target].states)
    ends = list(itertools.product(range(1 if count == 2 else count), ("minimize", "maximize")))
    outer, gap = [], 0.0
    for state, sense in ends:
        model = pyscipopt.Model()
        model.hideOutput()
        model.setParam("limits/time", seconds / len(ends))

        def named(expression, model=model):
            if isinstance(expression, float):
                return expression
            model.addCons((variable := model.addVar(ub=1)) == expression)
            return variable

        def mixtures(node, model=model):
            table = np.array(node.rows.lower, object)
            for number, points in enumerate(row.vertices for row in node.rows):
                if len(points) > 1:
                    weights = np.array([model.addVar(ub=1) for _ in points], object)
                    model.addCons(weights.sum() == 1)
                    table[number] = [named(mixed) for mixed in weights @ points]
            return table

        joint = eliminate(net, target, evidence, mixtures, np.vectorize(named, [object]))[0]
        joint, ratio = [named(entry) for entry in joint], model.addVar(ub=1)
        model.addCons(ratio * sum(joint) == joint[state])
        model.setObjective(ratio, sense)
        model.optimize()
        outer.append(min(max(model.getDualbound(), 0), 1))
        gap = max(gap, min(abs(model.getPrimalbound() - outer[-1]), 1))
    if count == 2:
        outer += [1 - outer[1], 1 - outer[0]]
    return np.array(outer[::2]), np.array(outer[1::2]), gap


def sampler(net, target, evidence, seconds):
    """pyAgrum's fills only its first nodes and needs evidence, hence the order and the dummy."""
    nodes, theirs = needed(net, target, evidence), gum.CredalNet()
    ids = {node.name: theirs.addVariable(node.name, len(node.states)) for node in nodes}
    theirs.setCPTs(theirs.addVariable("dummy", 2), [[[0.5, 0.5]]])
    for node in nodes:
        for parent in reversed(node.parents):
            theirs.addArc(ids[parent], ids[node.name])
        theirs.setCPTs(ids[node.name], [row.vertices.tolist() for row in node.rows])
    engine = gum.CNMonteCarloSampling(theirs)
    engine.setEvidence({"dummy": 0, **{n: net[n].states.index(s) for n, s in evidence.items()}})
    engine.setMaxTime(seconds)
    engine.makeInference()
    return engine.marginalMin(0).toarray(), engine.marginalMax(0).toarray(), math.nan
