"""The least value of an expectation over a credal network, with a guarantee."""
