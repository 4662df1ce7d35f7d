---
# Stacks from public reports. The verdicts are model-labelled, from the thread or from vendor documentation.
- id: tf15-cuda91
  kind: refuse
  source: https://github.com/tensorflow/tensorflow/issues/16622
  os: linux
  stack: {tensorflow: '1.5', python: '3.5', cuda: '9.1'}
  culprit: [cuda]
- id: tf114-cuda101-windows
  kind: refuse
  source: https://github.com/tensorflow/tensorflow/issues/31808
  os: windows
  stack: {tensorflow: '1.14', python: '3.7', cuda: '10.1'}
  gpu: Quadro P3200
  compute_capability: '6.1'
  culprit: [cuda]
- id: tf215-cudnn88
  kind: refuse
  source: https://github.com/tensorflow/docs/pull/2291
  os: linux
  stack: {tensorflow: '2.15', cudnn: 8.8.0}
  culprit: [cudnn]
- id: tf114-rtx3080-cuda100
  kind: refuse
  source: https://github.com/tensorflow/tensorflow/issues/44832
  os: linux
  stack: {tensorflow: 1.14.0, python: '3.7', cuda: '10.0', cudnn: 7.6.0}
  gpu: GeForce RTX 3080
  compute_capability: '8.6'
  culprit: [gpu, cuda]
- id: tf211-native-windows
  kind: refuse
  source: https://github.com/tensorflow/tensorflow/issues/60156
  os: windows
  stack: {tensorflow: 2.11.0, python: 3.9.10, cuda: '11.6', cudnn: '8.6'}
  culprit: [tensorflow, os]
- id: tf115-python38
  kind: refuse
  source: https://github.com/tensorflow/tensorflow/issues/39768
  os: linux
  stack: {tensorflow: '1.15', python: 3.8.2}
  culprit: [python]
- id: tf26-keras27
  kind: refuse
  source: https://github.com/tensorflow/tensorflow/issues/52937
  os: linux
  stack: {tensorflow: 2.6.0, keras: '2.7', python: 3.8.10, cuda: '11.4', cudnn: 8.2.2}
  gpu: GeForce RTX 2070 Max-Q
  compute_capability: '7.5'
  culprit: [keras]
- id: tf113-keras243
  kind: refuse
  source: https://github.com/keras-team/keras/issues/14149
  os: linux
  stack: {tensorflow: 1.13.1, keras: 2.4.3}
  culprit: [keras]
- id: tf24-cuda111-cusolver
  kind: refuse
  source: https://github.com/tensorflow/tensorflow/issues/45263
  os: linux
  stack: {tensorflow: 2.4.1, cuda: '11.1'}
  culprit: [cuda]
- id: tf13-cudnn51
  kind: refuse
  source: https://github.com/tensorflow/tensorflow/issues/12521
  os: linux
  stack: {tensorflow: 1.3.0, python: 3.5.3, cudnn: '5.1'}
  gpu: GeForce GTX 1080
  compute_capability: '6.1'
  culprit: [cudnn]
- id: tf23-compute-capability-50
  kind: refuse
  source: https://github.com/tensorflow/tensorflow/issues/41892
  os: linux
  stack: {tensorflow: '2.3', python: '3.6', cuda: '10.1', cudnn: '7'}
  gpu: GeForce MX130
  compute_capability: '5.0'
  culprit: [gpu, tensorflow]
- id: tf15-cuda90-driver38469
  kind: refuse
  source: https://github.com/localminimum/QANet/issues/5
  os: linux
  stack: {tensorflow: 1.5.0, cuda: '9.0', cudnn: '7.0', driver: '384.69'}
  culprit: [driver]
- id: tf220-blackwell
  kind: refuse
  source: https://github.com/tensorflow/tensorflow/issues/99592
  os: linux
  stack: {tensorflow: '2.20', python: 3.12.3, cuda: '12.9'}
  gpu: GeForce RTX 50 series
  compute_capability: '12.0'
  culprit: [gpu, tensorflow]
- id: fermi-driver396
  kind: refuse
  source: https://github.com/fgci-org/ansible-role-cuda/issues/16
  os: linux
  stack: {driver: '396.26', tensorflow: '1.9'}
  gpu: Tesla M2070
  compute_capability: '2.0'
  culprit: [gpu, driver]
- id: tf113-cudnn75-windows
  kind: accept
  source: https://github.com/tensorflow/tensorflow/issues/22794
  os: windows
  stack: {tensorflow: '1.13', python: 3.6.8, cuda: '10.0', cudnn: 7.5.0}
- id: tf13-cudnn6
  kind: accept
  source: https://github.com/tensorflow/tensorflow/issues/12521
  os: linux
  stack: {tensorflow: 1.3.0, python: 3.5.3, cudnn: '6.0'}
  gpu: GeForce GTX 1080
  compute_capability: '6.1'
- id: tf25-cuda113-cudnn82
  kind: accept
  source: https://github.com/tensorflow/tensorflow/issues/43947
  os: linux
  stack: {tensorflow: '2.5', cuda: '11.3', cudnn: 8.2.0, driver: '465.31'}
- id: tf210-cuda112-windows
  kind: accept
  source: https://github.com/DeepLabCut/DeepLabCut/issues/2081
  os: windows
  stack: {tensorflow: 2.10.0, cuda: '11.2', cudnn: 8.1.0}
- id: tf15-cuda90-driver38734
  kind: accept
  source: https://github.com/localminimum/QANet/issues/5
  os: linux
  stack: {tensorflow: 1.5.0, cuda: '9.0', cudnn: '7.0', driver: '387.34'}
- id: tf21-compute-capability-50-windows
  kind: accept
  source: https://github.com/tensorflow/tensorflow/issues/42052
  os: windows
  stack: {tensorflow: '2.1', python: 3.7.8, cuda: '10.1', cudnn: 7.6.0}
  gpu: GeForce GTX 950M
  compute_capability: '5.0'
- id: tf24-cuda110-ampere
  kind: accept
  source: https://github.com/tensorflow/tensorflow/issues/43718
  os: linux
  stack: {tensorflow: '2.4', cuda: '11.0'}
  gpu: GeForce RTX 3090
  compute_capability: '8.6'
- id: tf215-python310
  kind: accept
  source: https://github.com/tensorflow/tensorflow/issues/63362
  os: linux
  stack: {tensorflow: 2.15.1, python: 3.10.12}
- id: tf14-keras211-gtx1070-windows
  kind: accept
  source: Set-up guide (a blog post)
  os: windows
  stack: {tensorflow: 1.4.0, keras: 2.1.1, python: '3.6', cuda: '8.0', cudnn: '6.0'}
  gpu: GeForce GTX 1070
  compute_capability: '6.1'
- id: tf14-cuda90-windows
  kind: refuse
  source: Set-up guide (a blog post)
  os: windows
  stack: {tensorflow: 1.4.0, cuda: '9.0'}
  culprit: [cuda]
- id: tf10-cudnn51-840m-windows
  kind: accept
  source: Set-up guide (a blog post)
  os: windows
  stack: {tensorflow: '1.0', python: '3.5', cuda: '8.0', cudnn: '5.1'}
  gpu: GeForce 840M
  compute_capability: '5.0'
- id: tf114-cuda100-1080ti-windows
  kind: accept
  source: Set-up guide (a blog post)
  os: windows
  stack: {tensorflow: 1.14.0, cuda: '10.0'}
  gpu: GeForce GTX 1080 Ti
  compute_capability: '6.1'
- id: tf221-cudnn95
  kind: refuse
  source: https://github.com/aws/deep-learning-containers/pull/6418
  os: linux
  stack: {tensorflow: 2.21.0, cuda: '12.9', cudnn: 9.5.1}
  gpu: A10G
  compute_capability: '8.6'
  culprit: [cudnn]
  warning_says: XLA's autotuner
- id: tf221-cudnn93
  kind: refuse
  source: https://github.com/calad0i/HGQ2/issues/14
  os: linux
  stack: {tensorflow: '2.21', python: '3.11', cudnn: '9.3'}
  culprit: [cudnn]
  warning_says: XLA's autotuner
- id: torch28-cu128-pascal
  kind: refuse
  source: https://github.com/jhj0517/Whisper-WebUI/issues/653
  os: linux
  stack: {pytorch: 2.8.0, cuda: '12.8'}
  gpu: GeForce GTX 1080 Ti
  compute_capability: '6.1'
  culprit: [gpu, cuda]
- id: torch28-cu126-pascal
  kind: accept
  source: https://github.com/jhj0517/Whisper-WebUI/issues/653
  os: linux
  stack: {pytorch: 2.8.0, cuda: '12.6'}
  gpu: GeForce GTX 1080 Ti
  compute_capability: '6.1'
- id: torch13-cuda101-driver410
  kind: refuse
  source: https://github.com/pytorch/pytorch/issues/30071
  os: linux
  stack: {driver: '410.48', pytorch: 1.3.1, python: '3.6', cuda: '10.1'}
  gpu: TITAN Xp
  compute_capability: '6.1'
  culprit: [driver]
- id: jax0426-blackwell
  kind: refuse
  source: https://github.com/cantinilab/stories/issues/5
  os: linux
  stack: {driver: 580.126.09, jax: 0.4.26, python: '3.11', cuda: '12'}
  gpu: GeForce RTX 5070 Ti Laptop
  compute_capability: '12.0'
  culprit: [gpu, jax]
- id: jax047-native-windows
  kind: refuse
  source: https://github.com/RoboEden/jux/issues/11
  os: windows
  stack: {jax: 0.4.7, cuda: '11'}
  culprit: [jax, os]
- id: torch271-cu128-v100
  kind: refuse
  source: https://github.com/EutropicAI/vs-playground/pull/59
  os: linux
  stack: {pytorch: 2.7.1, cuda: '12.8'}
  compute_capability: '7.0'
  culprit: [gpu, cuda]
- id: torch1101-pypi-a100
  kind: refuse
  source: https://github.com/andreimargeloiu/WPFS/issues/3
  os: linux
  stack: {pytorch: 1.10.1, cuda: '10.2'}
  gpu: A100-SXM4-80GB
  compute_capability: '8.0'
  culprit: [gpu, cuda]
- id: torch210-cu128-v100-driver570
  kind: accept
  source: https://github.com/FlashML-org/FreeToken/pull/253
  os: linux
  stack: {driver: '570', pytorch: 2.10.0, cuda: '12.8'}
  gpu: Tesla V100
  compute_capability: '7.0'
- id: jax061-rtx5090
  kind: accept
  source: https://github.com/Model3DBio/AlphaFold3-Conda-Install/issues/2
  os: linux
  stack: {jax: 0.6.1, python: '3.11', cuda: '12', cudnn: '9.10'}
  gpu: GeForce RTX 5090
  compute_capability: '12.0'
