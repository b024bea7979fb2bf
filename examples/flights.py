"""Did June's flights from New York differ from May's? Usage: flights.py [folder for pictures]

The table is used as it comes, with text, gaps and identifiers. It is the nycflights13 data set
(Wickham, from the US Bureau of Transportation Statistics).
"""

import sys
from importlib.metadata import distribution
from pathlib import Path

import pandas as pd

import fastmmd

flights = pd.read_csv(distribution("nycflights13").locate_file("nycflights13/data/flights.csv.zip"))
# The calendar differs by definition, so it is left out of the question.
calendar = ["year", "month", "day", "time_hour"]
may, june = (flights[flights.month == month].drop(columns=calendar) for month in (5, 6))

print(fastmmd.mmd_test(may, june, rng=0), end="\n\n")
why = fastmmd.explain(may, june, rng=0)
print(why, end="\n\n")

critic = fastmmd.MMDCritic(june)
typical = critic.select_prototypes(8)
unusual = critic.select_criticisms(5, typical)
shown = ["carrier", "origin", "dest", "sched_dep_time", "dep_delay", "arr_delay", "distance"]
print("Typical flights of June", typical.table[shown], sep="\n", end="\n\n")
print("Flights that those miss", unusual.table[shown], sep="\n")

if sys.argv[1:]:
    from fastmmd import plot

    folder = Path(sys.argv[1])
    plot.explanation(why).figure.savefig(folder / "flights-changes.png")
    plot.summary(critic, typical, unusual).figure.savefig(folder / "flights-summary.png")
