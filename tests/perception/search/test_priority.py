import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torchvision.ops import box_iou, nms

from exgate.perception.search.boxes import around, overlap
from exgate.perception.search.priority import SAME_VIEW, Scan


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 2**32), st.integers(1, 60))
def test_inhibition_is_torchvision_s_suppression(seed, count):
    random = np.random.default_rng(seed)
    windows, priority = around(*random.uniform(5, 50, (2, count, 2))), random.normal(size=count)
    boxes = torch.tensor(windows)
    assert np.allclose(overlap(windows[:, None], windows), box_iou(boxes, boxes))
    assert list(Scan(windows, priority)) == nms(boxes, torch.tensor(priority), SAME_VIEW).tolist()


def test_a_found_object_inhibits_its_parts_but_not_its_neighbour():
    whole, part, neighbour = [0, 0, 40, 40], [5, 5, 15, 15], [35, 0, 75, 40]
    scan = Scan(np.array([whole, part, neighbour], float), np.array([3.0, 2, 1]))
    assert next(scan) == 0
    scan.inhibit_object(np.array(whole))
    assert list(scan) == [2]
