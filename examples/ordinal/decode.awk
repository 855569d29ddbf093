# P(class j) = P(above j - 1) - P(above j).
{
    above = 1
    line = ""
    for (j = 1; j <= NF; j++) {
        line = line " " (above - $j)
        above = $j
    }
    print line, above
}
