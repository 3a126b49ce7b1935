"""Networks and questions for the benchmarks, made from seeds."""

import numpy as np

import credal


def random_questions(net, count, observed, seed=0):
    """Targets among the inner nodes, with evidence on leaves that the network makes possible."""
    rng = np.random.default_rng(seed)
    parents = {parent for node in net for parent in node.parents}
    inner, leaves = ([n.name for n in net if (n.name in parents) == side] for side in (True, False))
    for _ in range(count):
        case = {}
        for node in (net.nodes[position] for position in net.topological_order):
            row = node.table[tuple(case[parent] for parent in node.parents)]
            case[node.name] = rng.choice(len(row), p=row / row.sum())
        seen = rng.permutation(leaves)[:observed].tolist()
        yield str(rng.choice(inner)), {name: net[name].states[case[name]] for name in seen}


def random_network(parents, states, seed=0):
    """A precise network in which node i has the parents `parents[i]`."""
    rng = np.random.default_rng(seed)
    return credal.Network(
        credal.Node(
            f"V{i}",
            range(states),
            rng.dirichlet(np.ones(states), [states] * len(own)),
            [f"V{parent}" for parent in own],
        )
        for i, own in enumerate(parents)
    )
