"""Train a small generator on two half moons, with MMD as its only loss. Needs PyTorch."""

import torch
from sklearn.datasets import make_moons

import fastmmd

torch.manual_seed(0)
moons = torch.tensor(make_moons(20_000, noise=0.1, random_state=0)[0], dtype=torch.float32)
generator = torch.nn.Sequential(
    torch.nn.Linear(4, 64),
    torch.nn.ReLU(),
    torch.nn.Linear(64, 64),
    torch.nn.ReLU(),
    torch.nn.Linear(64, 2),
)
# Wide kernels move the cloud into place, and narrow ones give it its shape.
kernels = [fastmmd.RBFKernel(sigma) for sigma in (0.1, 0.3, 1.0)]
STEPS, BATCH = 1500, 512
optimizer = torch.optim.Adam(generator.parameters(), lr=0.01)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS)


def report(when: str) -> None:
    with torch.no_grad():
        result = fastmmd.mmd_test(generator(torch.randn(500, 4)), moons[:500], rng=0)
    verdict = "they differ" if result.pvalue <= 0.05 else "the test cannot tell them apart"
    print(f"{when}: p = {result.pvalue:.3f}, {verdict}")


report("Before training")
for _ in range(STEPS):
    real = moons[torch.randint(500, len(moons), (BATCH,))]
    loss = fastmmd.mmd2(generator(torch.randn(BATCH, 4)), real, kernels, unbiased=True)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    schedule.step()
report("After training")
