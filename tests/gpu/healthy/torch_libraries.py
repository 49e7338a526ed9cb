"""cuSOLVER, cuFFT, cuSPARSE and cuDNN's recurrent and tuned convolutions, through PyTorch."""

import torch

torch.manual_seed(0)
torch.backends.cudnn.benchmark = True
matrix = torch.randn(64, 64, device="cuda")
square = matrix @ matrix.T + torch.eye(64, device="cuda")
parts = [torch.linalg.solve(square, matrix), torch.linalg.cholesky(square), torch.linalg.svdvals(matrix)]
parts += [torch.fft.rfft2(matrix).abs(), matrix.relu().to_sparse_csr() @ matrix, matrix.flatten().unique()]
recurrent = torch.nn.LSTM(64, 32, 2, dropout=0.1, bidirectional=True).cuda()
convolution = torch.nn.Conv2d(1, 8, 3).cuda()
output = convolution(recurrent(matrix.view(16, 4, 64))[0].unsqueeze(1))
output.sum().backward()
print("RESULT", round(sum(part.sum().item() for part in [*parts, output]), -1))
