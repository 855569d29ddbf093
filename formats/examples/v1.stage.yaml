# Probing, with ten thresholds. It takes a probability problem, so it can stand under another stage.
version: 1
name: awk-probe
about: A probability is needed, and the learner says only yes or no.
takes: probability
makes: weighted
encode:
  - awk
  - |
    { line = ""
      for (j = 0; j < 10; j++) line = line " " ($1 - (j + 0.5) / 10)
      print line }
decode:
  - awk
  - |
    { yes = 0
      for (j = 1; j <= NF; j++) yes += $j
      print yes / NF }
