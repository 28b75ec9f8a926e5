"""`opvet compare` on files that PyTorch wrote."""

import ml_dtypes
import numpy as np
import pytest
import torch
from safetensors.torch import save_file


def test_packed_float4_safetensors(tmp_path, opvet_json):
    codes = np.arange(16, dtype="uint8").reshape(2, 8)
    packed = torch.from_numpy(codes[:, ::2] | codes[:, 1::2] << 4).view(torch.float4_e2m1fn_x2)
    save_file({"y": packed}, tmp_path / "a.safetensors")
    np.save(tmp_path / "b.npy", codes.view(ml_dtypes.float4_e2m1fn))
    report = opvet_json("compare", "a.safetensors", "b.npy", "--dtype", "e2m1", "--bitwise", cwd=tmp_path)
    assert (report["verdict"], report["elements"]) == ("pass", 16)


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("name", ["model.pt", "pytorch_model.bin"])
@pytest.mark.parametrize("flags", [[], ["--dtype", "uint8"]])
def test_checkpoints_are_refused_as_pickles(tmp_path, opvet_json, zipped, name, flags):
    torch.save({"w": torch.ones(3)}, tmp_path / name, _use_new_zipfile_serialization=zipped)
    [finding] = opvet_json("compare", name, name, *flags, cwd=tmp_path)["findings"]
    assert (finding["verdict"], finding["subject"]) == ("invalid", name)
    assert "pickle" in finding["message"]
