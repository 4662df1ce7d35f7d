# The files in environments/ are cut from public projects, down to package names and versions. The results are
# model-labelled. The lock holds each package of `keep`, at its version in `pins`. Each of `report` is quoted in a note,
# or is in the stack. `whole` is that field of the JSON, without --fetch.
# `locks: false`: its files are not on every package mirror, so only the stack is judged.
- file: req-tf15-loose.txt
  source: https://github.com/matterport/Mask_RCNN/blob/0168b453287429cd6d6029bb49d65713e1c69690/requirements.txt
  os: linux
  framework: tensorflow
  version: '1.5'
  keep: [keras, imgaug, opencv-python, pillow]
  report: []
- file: req-tf16-mac-freeze.txt
  source: https://github.com/AppliedDataSciencePartners/DeepReinforcementLearning/blob/06da4c7db7a114f80a9842e1f5777c8d4b0aba04/requirements.txt
  os: linux
  framework: tensorflow
  version: '1.6'
  keep: [keras, h5py, tornado]
  report: [pydot==, pydot-ng]
- file: req-tf21-editable.txt
  source: https://github.com/zzh8829/yolov3-tf2/blob/1cfbd1f0929af590758578999f402ab8e943bd1c/requirements-gpu.txt
  os: linux
  framework: tensorflow
  version: '2.1'
  keep: [opencv-python, tqdm]
  report: [-e .]
- file: req-tf23-pinned.txt
  source: https://github.com/Luca97Cuomo/artificial-vision-project/blob/1734f33aa265d916b0c94d476210df4a6ef16fb8/requirements_tf2.txt
  os: linux
  framework: tensorflow
  version: 2.3.1
  keep: [keras, opencv-python]
  report: []
- file: req-tf25-keras243.txt
  source: https://github.com/ANZ007/flask-api/blob/7eed27130fcb80e5ea195857f398529b29e1bab1/requirements-gpu.txt
  os: linux
  framework: tensorflow
  version: '2.5'
  keep: [pillow, flask]
  report: [Keras==2.4.3]
- file: req-tf26-old-wheel.txt
  source: https://github.com/AbelDengGang/tensorflow-yolov4-tflite/blob/0bdb994460d7ed1fab837616f3985be79f23d3a4/requirements-gpu.txt
  os: linux
  framework: tensorflow
  version: '2.6'
  python: '3.7'
  keep: [opencv-python, easydict, matplotlib]
  report: []
- file: req-tf210-conda-list.txt
  source: https://github.com/abrinkk/multimodal-arousal-detector/blob/36e8a0d49f37d3138739c4325fdbd30e99cf1b06/requirements_tf2.txt
  os: windows
  framework: tensorflow
  version: 2.10.1
  python: '3.9'
  keep: [keras, matplotlib]
  report: []
- file: req-tf212-gpu-stub.txt
  source: https://github.com/2lambda123/icecaps/blob/58ec30bd4c02491eeab4d917a89057ae2f457b99/requirements-gpu.txt
  os: linux
  framework: tensorflow
  version: '2.12'
  keep: [nltk, pytest]
  report: []
- file: req-tf213-git-jax.txt
  source: https://github.com/octo-models/octo/blob/00236ecee819a37cf7ce8dec921823b48423d314/requirements.txt
  os: linux
  framework: tensorflow
  version: '2.13'
  keep: [tensorflow-text, tensorflow-probability, matplotlib]
  report: [dlimp]
- file: req-tf214-windows-freeze.txt
  source: https://github.com/AnFreTh/NAMpy/blob/1386a571962e3d29695d1325c692a3f43ab5ac58/requirements.txt
  os: linux
  framework: tensorflow
  version: '2.14'
  keep: [pandas, tensorflow-probability, matplotlib, cycler]
  report: [pywin32]
- file: req-tf215-sdist.txt
  source: https://github.com/ihebjdey2/ai-plant-disease-detection/blob/6602b467b93c3865ccd683b6e6269e1d7ce27d23/requirements.txt
  os: linux
  framework: tensorflow
  version: '2.15'
  keep: [psycopg, flask]
  report: [wikipedia]
- file: req-tf221-ranges.txt
  source: https://github.com/Aditya200532/Plant-Disease-Detection/blob/098f24c1c633345706def92896c8a003d0bd27ed/requirements.txt
  os: linux
  framework: tensorflow
  version: '2.21'
  keep: [opencv-python-headless, uvicorn]
  report: []
- file: req-tf-and-cuda-include.txt
  source: https://github.com/keras-team/keras/blob/02a80269a92a05db9f126793b9a132ad22960014/requirements-tensorflow-cuda.txt
  os: linux
  framework: tensorflow
  version: '2.'
  keep: [tf2onnx]
  report: [req-common-absent]
- file: req-jax-find-links.txt
  source: https://github.com/prs-eth/thera/blob/ae1607539fd5fe832ab41ca867688829dc6d6edc/requirements.txt
  os: linux
  framework: jax
  version: 0.4.11
  locks: false
  report: [chunkax]
- file: conda-tf20-hand-pip.yml
  source: https://github.com/ageron/handson-ml2/blob/214e675cbdf5d86ddca5e27cf4855b1db3cc9d09/environment.yml
  os: linux
  framework: tensorflow
  version: '2.0'
  python: '3.7'
  keep: [tensorflow-probability, opencv-python]
  report: []
- file: conda-tf26-windows-export.yml
  source: https://github.com/LessJakub/GANProject/blob/3f106d6089d8f14e4973c00eee1b46b10c2b2c2a/tf_gpu.yml
  os: windows
  framework: tensorflow
  version: '2.6'
  python: '3.9'
  keep: [transformers]
  report: [numpy=1.21.5]
- file: conda-tf210-windows-numpy2.yml
  source: https://github.com/17kaushalsingh/100-Days-Of-DL/blob/ed01ffa5842ab303b6a0123c4c68f070313e0a44/tf_gpu.yml
  os: windows
  framework: tensorflow
  version: 2.10.1
  python: '3.9'
  keep: [keras, protobuf]
  report: [numpy==2.0.2]
- file: conda-torch211-cu128.yml
  source: https://github.com/abc130199/Score-Entropy-Discrete-Diffusion/blob/37087675790198552577dc000b264e430b6bc407/environment-windows.yml
  os: windows
  framework: pytorch
  version: '2.11'
  python: '3.10'
  locks: false
  report: []
- file: req-yolov5.txt
  source: https://github.com/ultralytics/yolov5/blob/5081342f04fb287fc2e5f2b5a4e06752b7937b1c/requirements.txt
  os: linux
  framework: pytorch
  version: '2.'
  keep: [torchvision, ultralytics, opencv-python, matplotlib, pandas, seaborn, scipy, psutil, pyyaml]
  report: []
  whole: true
- file: req-generative-models.txt
  source: https://github.com/Stability-AI/generative-models/blob/0ad7de9a5cb53fd63d6d30a4f385485e72e08597/requirements/pt2.txt
  os: linux
  framework: pytorch
  version: 2.0.1
  keep: [torchvision, einops, pytorch-lightning, omegaconf, kornia, open-clip-torch, transformers, torchdata, webdataset, invisible-watermark]
  pins: {torchdata: 0.6.1}
  report: [numpy==2.1]
  whole: false
- file: req-wan21.txt
  source: https://github.com/Wan-Video/Wan2.1/blob/9737cba9c1c3c4d04b33fcad41c111989865d315/requirements.txt
  os: linux
  framework: pytorch
  version: '2.'
  keep: [torchvision, diffusers, transformers, easydict, ftfy, dashscope, imageio, flash-attn]
  report: []
  whole: true
- file: req-grok1.txt
  source: https://github.com/xai-org/grok-1/blob/7050ed204b8206bb8645c7b7bbef7252f79561b0/requirements.txt
  os: linux
  framework: jax
  version: 0.4.25
  keep: [dm-haiku, sentencepiece, numpy]
  pins: {numpy: 1.26.4}
  report: []
  whole: true
- file: req-deepseek-v3.txt
  source: https://github.com/deepseek-ai/DeepSeek-V3/blob/9b4e9788e4a3a731f7567338ed15d3ec549ce03b/inference/requirements.txt
  os: linux
  framework: pytorch
  version: 2.4.1
  keep: [triton, transformers, safetensors]
  report: []
  whole: true
- file: conda-gaussian-splatting.yml
  source: https://github.com/graphdeco-inria/gaussian-splatting/blob/b17ded92b56ba02b6b7eaba2e66a2b0510f27764/environment.yml
  os: linux
  framework: pytorch
  version: 1.12.1
  python: '3.7'
  keep: [torchvision, plyfile, tqdm]
  report: [submodules/diff-gaussian-rasterization, submodules/simple-knn]
  whole: false
- file: conda-stylegan3.yml
  source: https://github.com/NVlabs/stylegan3/blob/c233a919a6faee6e36a316ddd4eddababad1adf9/environment.yml
  os: linux
  framework: pytorch
  version: 1.9.1
  keep: [click, pillow, scipy, requests, tqdm, matplotlib, imageio, imgui, glfw, pyopengl]
  report: []
- file: conda-openfold.yml
  source: https://github.com/aqlaboratory/openfold/blob/ce0029e1199b65fd834fe822be50d936cfe57fd4/environment.yml
  os: linux
  framework: pytorch
  version: '2.5'
  python: '3.10'
  keep: [pytorch-lightning, openmm, pdbfixer, biopython, modelcif, ml-collections, dm-tree, deepspeed, scipy]
  pins: {deepspeed: 0.14.5, modelcif: '0.7'}
  report: [dllogger, hhsuite]
  whole: false
- file: pyproject-nanochat/pyproject.toml
  source: https://github.com/karpathy/nanochat/blob/92d63d4e8bb4df75c3b71618f31ddde2378b2bcd/pyproject.toml
  os: linux
  framework: pytorch
  version: 2.9.1
  keep: [wandb, pyarrow, tiktoken, rustbpe, filelock]
  report: []
  whole: true
- file: pyproject-openpi/pyproject.toml
  source: https://github.com/Physical-Intelligence/openpi/blob/15a9616a00943ada6c20a0f158e3adb39df2ccac/pyproject.toml
  os: linux
  framework: jax
  version: 0.5.3
  keep: [torch, flax, jaxtyping, einops, transformers, orbax-checkpoint, augmax, beartype, sentencepiece, tyro, ml-collections]
  report: [lerobot, openpi-client]
  whole: false
- file: setupcfg-dalle-mini/setup.cfg
  source: https://github.com/borisdayma/dalle-mini/blob/f0be4de610285a002052024a1e096126f9452cc4/setup.cfg
  os: linux
  framework: jax
  version: 0.3.25
  keep: [transformers, flax, einops, unidecode, ftfy, emoji, wandb]
  report: []
  locks: false
- file: pixi-nerfstudio/pixi.toml
  source: https://github.com/nerfstudio-project/nerfstudio/blob/50e0e3c70c775e89333256213363badbf074f29d/pixi.toml
  os: linux
  framework: pytorch
  version: '2.2'
  keep: [torchvision, pyarrow]
  report: [nerfstudio]
