from stallscope.schedule.graphs import cycle_labels


def test_cycles_share_a_label_and_nothing_else_does():
    labels = cycle_labels(7, [(0, 1), (1, 2), (2, 1), (2, 3), (3, 4), (4, 5), (5, 3), (6, 0)])
    groups = {tuple(node for node in range(7) if labels[node] == label) for label in labels}
    assert groups == {(0,), (1, 2), (3, 4, 5), (6,)}


def test_a_chain_too_deep_for_recursion():
    assert len(set(cycle_labels(5000, [(node, (node + 1) % 5000) for node in range(5000)]))) == 1
