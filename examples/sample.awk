# Print at most `most` lines, evenly spaced through the input.
{ lines[NR] = $0 }
END {
  kept = NR < most ? NR : most
  for (i = 0; i < kept; i++) print lines[int(i * NR / kept) + 1]
}
