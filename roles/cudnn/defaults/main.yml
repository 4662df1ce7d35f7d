---
cudnn_overlays: null
cudnn_before: ""
cudnn_after: ""
