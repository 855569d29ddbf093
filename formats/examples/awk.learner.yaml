# Logistic regression in awk, by one pass of gradient descent.
# With no {train}, {model} or {predictions}, the examples, the model and the answers go by pipes.
version: 1
name: awk-logistic
format: libsvm
labels: [0, 1]
weights: none
output: label
scale: true
shuffle: true
linear: true
train:
  - awk
  - -F[ :]
  - |
    { s = w[0]; size = 1
      for (i = 2; i < NF; i += 2) { s += w[$i] * $(i + 1); size += $(i + 1) ^ 2 }
      step = ($1 - 1 / (1 + exp(s < -30 ? 30 : -s))) * 4 / size / (1 + NR / 50) ^ 0.5
      w[0] += step
      for (i = 2; i < NF; i += 2) w[$i] += step * $(i + 1) }
    END { for (i in w) print i, w[i] + 0 }
predict:
  - awk
  - -F[ :]
  - |
    NR == FNR { w[$1] = $2; next }
    { s = w[0]
      for (i = 2; i < NF; i += 2) s += w[$i] * $(i + 1)
      print (s > 0) }
  - "{model}"
  - "{test}"
