from copy import deepcopy

import pytest
import torch

from facesearch.training.muon import Muon
from tests.test_networks import needs_gpu

SHAPES = (32, 48), (48, 32), (32, 48), (40, 40)


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_muon_takes_torch_s_steps_and_goes_on_from_its_checkpoint(device, precision):
    torch.manual_seed(0)
    theirs = [torch.randn(shape, device=device) for shape in SHAPES]
    reference = torch.optim.Muon(theirs, 0.1, 0.5, momentum=0.9)

    def step(*sets):
        for alike in zip(*sets, strict=True):
            gradient = torch.randn_like(alike[0])
            for matrix in alike:
                matrix.grad = gradient.clone()
        reference.step()

    step(theirs)
    ours = [matrix.clone() for matrix in theirs]
    muon = Muon(ours, 0.1, 0.5, precision)
    muon.load_state_dict(deepcopy(reference.state_dict()))
    for _ in range(3):
        step(theirs, ours)
        muon.step()
    for own, other in zip(ours, theirs, strict=True):
        assert (own - other).abs().max() < 0.004  # Each step moves a weight by about 0.015.
