"""Evidence for the weeks after the end of a log. It is cheap to build, so calibration can afford several cuts in time.

events.py      ages, visits and repeats of each event, and the window that ages are measured in
summaries.py   features of items and of the log, from the sums of activity.py
peers.py       a walk to the users who took the same items, and on to what they took lately
habits.py      what a user did with the candidate before
features.py    features of a history and a candidate, from what query.py holds of them
shortlist.py   the candidates
timeline.py    all of it, built from a log
questions.py   examples from cuts in time
"""
