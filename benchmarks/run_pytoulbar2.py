"""A command line for pytoulbar2, with the arguments MODEL SECONDS [btd|vacint]."""

import sys
import time

import pytoulbar2

path, seconds, *settings = sys.argv[1:]
problem = pytoulbar2.CFN(verbose=0, vac=int("vacint" in settings))
if "btd" in settings:  # -O=-3 -p=-8 -B=1 -r=4
    problem.Option.setVarOrder("-3")
    problem.Option.elimDegree_preprocessing = -8
    problem.Option.elimSpaceMaxMB = 128
    problem.Option.btdMode = 1
    problem.Option.maxSeparatorSize = 4
if "vacint" in settings:  # -i -A -vacint -rasps
    problem.Option.incop_cmd = "0 1 3 idwa 100000 cv v 0 200 1 0 0"
    problem.Option.FullEAC = True
    problem.Option.useRASPS = 1
    problem.Option.RASPSnbBacktracks = 1000
start_time = time.perf_counter()
problem.Read(path)
problem.Solve(timeLimit=int(seconds))
print("Without start-up:", time.perf_counter() - start_time)
