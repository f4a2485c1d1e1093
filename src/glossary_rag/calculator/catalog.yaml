# GPUs, links and model shapes. A user's `hardware` file has the same form and is laid over this one.
# GB is 10^9 bytes. Bandwidth is per direction. TFLOPS are dense, at 16 bits.
version: 1

defaults:
  parameters: 30e9
  precision: 16-bit
  gpus_per_node: 8
  card_gb: 80
  inside_gb_s: 450
  between_gb_s: 50
  gpu: H100  # only for training time and the decode ceiling
  mfu: 0.4

gpus:
  V100: {memory_gb: 32, hbm_gb_s: 900, tflops: 125, link_gb_s: 150, source: &mle "stas00/ml-engineering"}
  A100 40GB: {memory_gb: 40, hbm_gb_s: 1555, tflops: 312, link_gb_s: 300, aliases: [40GB A100], source: *mle}
  A100: {memory_gb: 80, hbm_gb_s: 2039, tflops: 312, link_gb_s: 300, source: *mle}
  H100: {memory_gb: 80, hbm_gb_s: 3350, tflops: 989, link_gb_s: 450, source: *mle}
  H200: {memory_gb: 141, hbm_gb_s: 4800, tflops: 989, link_gb_s: 450, source: *mle}
  B200: {memory_gb: 180, hbm_gb_s: 8000, tflops: 2250, link_gb_s: 900, source: *mle}
  MI300X: {memory_gb: 192, hbm_gb_s: 5300, tflops: 1307, link_gb_s: 448, aliases: [MI300], source: *mle}

links:
  # Without a speed of their own, these two take the defaults above.
  NVLink: {inside: true, aliases: [NVSwitch], source: the defaults}
  InfiniBand: {aliases: [IB], source: the defaults}
  EDR InfiniBand: {gb_s: 12.5, aliases: [EDR, InfiniBand EDR, EDR IB, IB EDR], source: *mle}
  HDR InfiniBand: {gb_s: 25, aliases: [HDR, InfiniBand HDR, HDR IB, IB HDR], source: *mle}
  NDR InfiniBand: {gb_s: 50, aliases: [NDR, InfiniBand NDR, NDR IB, IB NDR], source: *mle}
  XDR InfiniBand: {gb_s: 100, aliases: [XDR, InfiniBand XDR, XDR IB, IB XDR], source: *mle}
  100GbE: {gb_s: 12.5, source: *mle}
  400GbE: {gb_s: 50, source: *mle}
  PCIe 4 x16: {gb_s: 31.5, inside: true, aliases: [PCIe 4, PCIe 4.0, PCIe 4.0 x16, PCIe Gen 4, PCIe Gen 4 x16], source: *mle}
  PCIe 5 x16: {gb_s: 63, inside: true, aliases: [PCIe 5, PCIe 5.0, PCIe 5.0 x16, PCIe Gen 5, PCIe Gen 5 x16], source: *mle}

# Parameter counts are the nominal ones in the models' names.
models:
  Llama 2 7B: {parameters: 7e9, layers: 32, heads: 32, kv_heads: 32, head_size: 128, source: &la "cli99/llm-analysis"}
  Llama 3 8B:
    {parameters: 8e9, layers: 32, heads: 32, kv_heads: 8, head_size: 128, aliases: [Llama 3.1 8B, Llama 8B],
     source: &meta "meta-llama/llama-models"}
  Llama 3 70B:
    {parameters: 70e9, layers: 80, heads: 64, kv_heads: 8, head_size: 128,
     aliases: [Llama 3.1 70B, Llama 3.3 70B, Llama 70B], source: *meta}
  Llama 3.1 405B:
    {parameters: 405e9, layers: 126, heads: 128, kv_heads: 8, head_size: 128, aliases: [Llama 3 405B, Llama 405B],
     source: *meta}
  Mistral 7B: {parameters: 7e9, layers: 32, heads: 32, kv_heads: 8, head_size: 128, source: Transformers MistralConfig}
  GPT-3 175B: {parameters: 175e9, layers: 96, heads: 96, kv_heads: 96, head_size: 128, aliases: [GPT-3], source: *la}
