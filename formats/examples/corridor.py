"""An environment program: walk along a corridor to the door at its right-hand end.

Every step costs 1, the door pays 10, and one step in five slips. With --no-restore it can only be
reset. It also answers `act`, so it can be its own expert.
"""

import json
import random
import sys

DOOR = 3
luck, place = random.Random(), 0

for line in sys.stdin:
    asked, reply = json.loads(line), {}
    if asked["op"] == "hello":
        restores = "--no-restore" not in sys.argv
        reply = {"version": 1, "actions": ["left", "right"], "restore": restores, "draw": True}
    elif asked["op"] == "reset":
        luck.seed(asked["seed"])
        place = luck.randrange(DOOR)
        reply = {"observation": place}
    elif asked["op"] == "step":
        if luck.random() > 0.2:
            place = max(0, place + (1 if asked["action"] == "right" else -1))
        reply = {"observation": place, "reward": 10 if place == DOOR else -1, "done": place == DOOR}
    elif asked["op"] == "save":
        reply = {"state": place}
    elif asked["op"] == "restore":
        luck.seed(asked["seed"])
        place = asked["state"]
    elif asked["op"] == "draw":
        reply = {"text": "." * place + "@" + "." * (DOOR - place - 1) + "]"}
    elif asked["op"] == "act":
        reply = {"action": "right"}
    print(json.dumps(reply), flush=True)
