"""Draw the README's picture. Usage: python examples/digits_picture.py docs/digits.png"""

import sys

from sklearn.datasets import load_digits

import fastmmd
from fastmmd import plot

images, digits = load_digits(return_X_y=True)
critic = fastmmd.MMDCritic(images, labels=digits)
prototypes = critic.select_prototypes(10)
criticisms = critic.select_criticisms(10, prototypes)
path = sys.argv[1] if len(sys.argv) > 1 else "digits.png"
plot.summary(critic, prototypes, criticisms, image_shape=(8, 8)).savefig(path, dpi=90)
print("Wrote", path)
