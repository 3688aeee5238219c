"""A batch in parts gives what the whole batch does."""

import pytest
import torch
from torch import nn

from facesearch.training.side_by_side import side_by_side


@pytest.mark.parametrize("count", [2, 3, 4])
def test_parts_give_the_outputs_and_gradients_of_the_whole(count):
    torch.manual_seed(count)
    network = nn.Sequential(nn.Linear(5, 7), nn.Tanh(), nn.Linear(7, 3))
    parameters, threads = [*network.parameters()], torch.get_num_threads()
    rows, first_rows, weights = torch.randn(11, 5), torch.randn(3, 5), torch.randn(11, 3)

    def whole(rows, first_rows):
        return network(torch.cat([first_rows, rows[len(first_rows) :]]))

    def learnt(forward):
        outputs = forward(rows, first_rows)
        return outputs, torch.autograd.grad((weights * outputs).sum(), parameters)

    with side_by_side(whole, parameters, count) as in_parts:
        torch.testing.assert_close(learnt(in_parts), learnt(whole))
    assert torch.get_num_threads() == threads
