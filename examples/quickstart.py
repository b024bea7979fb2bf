"""Both main jobs: summarise handwritten digits, and test two endless streams."""

from sklearn.datasets import load_digits

import fastmmd
from fastmmd.datasets import mean_shift

fastmmd.show_config()

images, digits = load_digits(return_X_y=True)
critic = fastmmd.MMDCritic(images, labels=digits)
prototypes = critic.select_prototypes(10)
criticisms = critic.select_criticisms(5, prototypes)
agreement = (prototypes.labels[critic.assign(prototypes)] == digits).mean()
print(f"\nA summary of {len(images):,} handwritten digits")
print(f"  prototypes  digits {prototypes.labels}, rows {prototypes.indices}")
print(f"  criticisms  digits {criticisms.labels}, rows {criticisms.indices}")
print(f"  {agreement:.0%} of all images show the digit of their nearest prototype")

for shift in 0, 0.1:
    streams = mean_shift(0, 10, rng=0), mean_shift(shift, 10, rng=1)
    result = fastmmd.stream_test(*streams, stop_at=0.001, max_rows=1_000_000)
    verdict = "they differ" if result.anytime_pvalue <= 0.001 else "no difference found"
    print(f"\nTwo streams with a mean shift of {shift}: {verdict}\n{result}")
