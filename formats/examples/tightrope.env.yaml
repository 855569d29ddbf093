# A walker must lean into each gust, and earns 1 for every step on the rope.
# One gust in ten cannot be felt, so any policy that goes by what it feels will sometimes wobble.
# An expert who knows the true state never wobbles, and so never shows how to recover.
version: 1
actions: [left, right, grab]
start: {west: 0.45, east: 0.45, faint-west: 0.05, faint-east: 0.05}
states:
  west:
    moves:
      left:
        - {to: west, p: 0.45, reward: 1}
        - {to: east, p: 0.45, reward: 1}
        - {to: faint-west, p: 0.05, reward: 1}
        - {to: faint-east, p: 0.05, reward: 1}
      right: wobbling
      grab: wobbling
  east:
    moves:
      left: wobbling
      right:
        - {to: west, p: 0.45, reward: 1}
        - {to: east, p: 0.45, reward: 1}
        - {to: faint-west, p: 0.05, reward: 1}
        - {to: faint-east, p: 0.05, reward: 1}
      grab: wobbling
  faint-west:
    observation: calm
    moves: {left: {to: east, reward: 1}, right: wobbling, grab: wobbling}
  faint-east:
    observation: calm
    moves: {left: wobbling, right: {to: west, reward: 1}, grab: wobbling}
  wobbling:
    moves: {left: {to: fallen, reward: -1}, right: {to: fallen, reward: -1}, grab: west}
  fallen:
