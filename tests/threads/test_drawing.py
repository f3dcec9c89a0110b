from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from reviews.domain.threads import Edge
from reviews.threads.views.drawing import END, HEIGHT, START, WIDTH, draw


def test_the_path_taken_and_the_current_node_are_marked():
    pairs = [(START, "a"), ("a", "b"), ("a", "c"), ("b", "a"), ("b", END), ("c", END)]
    drawing = draw([Edge(*pair) for pair in pairs], [[START], ["a"]], ["b"])
    boxes = {box.name: box for box in drawing.boxes}
    assert [boxes[name].state for name in ("a", "b", "c", END)] == ["ran", "current", "idle", "idle"]
    assert boxes[START].y < boxes["a"].y < boxes["b"].y == boxes["c"].y < boxes[END].y
    assert sum(arrow.taken for arrow in drawing.arrows) == 2


@given(st.lists(st.builds(Edge, st.sampled_from([START, *"abcde"]), st.sampled_from([END, *"abcde"])), max_size=12))
def test_any_graph_fits_its_picture_with_no_box_on_another(edges):
    drawing = draw(edges, [], [])
    assert (len(drawing.arrows), drawing.height >= 0) == (len(edges), True)
    assert all(0 <= box.x <= drawing.width - WIDTH and box.y + HEIGHT <= drawing.height for box in drawing.boxes)
    assert all(a.y != b.y or abs(a.x - b.x) >= WIDTH for a, b in combinations(drawing.boxes, 2))


def test_parallel_nodes_stay_side_by_side_when_a_loop_comes_back_to_both():
    pairs = [
        (START, "a"),
        (START, "b"),
        ("a", "join"),
        ("b", "join"),
        ("join", "again"),
        ("again", "a"),
        ("again", "b"),
    ]
    boxes = {box.name: box for box in draw([Edge(*pair) for pair in pairs], [], []).boxes}
    assert boxes["a"].y == boxes["b"].y < boxes["join"].y
