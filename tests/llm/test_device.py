from dataclasses import replace

import pytest
import torch

from glossary_rag import ModelError, Settings, device
from glossary_rag.llm import GPU_MODEL, load_model, plan_model


@pytest.fixture
def gpu(monkeypatch):
    """A working GPU with 24 GB free, as far as the choice of device can tell."""
    monkeypatch.setattr(device, "_torch_obstacle", lambda: None)
    monkeypatch.setattr(device, "_free_bytes_at_start", lambda: 24 * 10**9)
    monkeypatch.setattr(device, "find_spec", lambda _: True)
    device._announce.cache_clear()
    return monkeypatch


def test_a_gpu_gets_the_larger_model_in_nf4(gpu):
    plan = plan_model(Settings())
    assert (plan.name, plan.backend, plan.device, plan.precision) == (GPU_MODEL, "torch", "cuda", "nf4")


@pytest.mark.parametrize(
    ("name", "fault", "cause"),
    [
        ("_free_bytes_at_start", lambda: 2 * 10**9, "2.0 GB free"),
        ("find_spec", lambda _: None, "quantization library"),
        ("_torch_obstacle", lambda: device.diagnose(None, "13.0", "2.13.0"), "no NVIDIA driver"),
    ],
)
def test_auto_falls_back_with_one_line_and_cuda_fails(gpu, logged, name, fault, cause):
    gpu.setattr(device, name, fault)
    assert [plan_model(Settings()).backend for _ in range(2)] == ["onnx", "onnx"]
    assert [cause in line for line in logged] == [True]
    with pytest.raises(ModelError, match=cause):
        plan_model(Settings(device="cuda"))


def test_a_model_too_large_for_the_card_falls_back(gpu, settings, logged):
    def out_of_memory(*_, **__):
        raise torch.OutOfMemoryError("CUDA out of memory")

    gpu.setattr("glossary_rag.llm.torch_model._load_options", out_of_memory)
    assert load_model(replace(settings, device="auto")).info.backend == "onnx"
    assert any("doesn't fit" in line for line in logged)


def test_an_old_driver_gets_the_install_command():
    assert "torch==2.13.0+cu126" in device.diagnose(550, "13.0", "2.13.0+cu130").fix


def test_a_containers_quota_limits_the_threads(tmp_path):
    (tmp_path / "cpu.max").write_text("50000 100000")
    assert device.usable_cpus(tmp_path) == 1
