# A class's index, from 0, becomes k - 1 questions: is it above class 0? Above class 1? ...
{
    line = ""
    for (j = 0; j < k - 1; j++) line = line " " ($1 > j ? 1 : -1)
    print line
}
