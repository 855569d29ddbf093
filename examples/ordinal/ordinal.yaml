version: 1
name: ordinal
about: The classes are in order. Asks whether the label is above each (Frank and Hall 2001).
takes: multiclass
makes: probability
encode: [awk, -v, "k={classes}", -f, "{here}/encode.awk"]
decode: [awk, -f, "{here}/decode.awk"]
