'@reductions/2,{"problem":"weighted","classes":["did%20not","liked%20it"],"schema":{"version":2,"columns":{"ticket":"ignore","guest":"category","day":"ignore","town":"category","spent":"number","remark":"ignore","liked":"label"},"classes":["did\u0020not","liked\u0020it"],"featurize":true,"fills":{"spent":29.0}},"stages":[{"name":"costing","settings":{"rounds":10,"max_weight":null,"quantile":null,"seed":0},"figures":{"caps":[1.0]}}]}
1 '0/r1 |f guest=g0 town=new%20york spent:29 spent=missing
1 '1/r1 |f guest=g0 town=new%20york spent:29 spent=missing
1 '2/r1 |f guest=g0 town=new%20york spent:29 spent=missing
1 '3/r1 |f guest=g0 town=new%20york spent:29 spent=missing
1 '4/r1 |f guest=g0 town=new%20york spent:29 spent=missing
1 '5/r1 |f guest=g0 town=new%20york spent:29 spent=missing
1 '6/r1 |f guest=g0 town=new%20york spent:29 spent=missing
1 '7/r1 |f guest=g0 town=new%20york spent:29 spent=missing
1 '8/r1 |f guest=g0 town=new%20york spent:29 spent=missing
1 '9/r1 |f guest=g0 town=new%20york spent:29 spent=missing
1 '0/r2 |f guest=g0 town=oslo spent:35
1 '1/r2 |f guest=g0 town=oslo spent:35
1 '2/r2 |f guest=g0 town=oslo spent:35
1 '3/r2 |f guest=g0 town=oslo spent:35
1 '4/r2 |f guest=g0 town=oslo spent:35
1 '5/r2 |f guest=g0 town=oslo spent:35
1 '6/r2 |f guest=g0 town=oslo spent:35
1 '7/r2 |f guest=g0 town=oslo spent:35
1 '8/r2 |f guest=g0 town=oslo spent:35
1 '9/r2 |f guest=g0 town=oslo spent:35
-1 '0/r3 |f guest=g0 town=lima spent:24
-1 '1/r3 |f guest=g0 town=lima spent:24
-1 '2/r3 |f guest=g0 town=lima spent:24
-1 '3/r3 |f guest=g0 town=lima spent:24
-1 '4/r3 |f guest=g0 town=lima spent:24
-1 '5/r3 |f guest=g0 town=lima spent:24
-1 '6/r3 |f guest=g0 town=lima spent:24
-1 '7/r3 |f guest=g0 town=lima spent:24
-1 '8/r3 |f guest=g0 town=lima spent:24
-1 '9/r3 |f guest=g0 town=lima spent:24
-1 '0/r4 |f guest=g1 town=oslo spent:30
-1 '1/r4 |f guest=g1 town=oslo spent:30
-1 '2/r4 |f guest=g1 town=oslo spent:30
-1 '3/r4 |f guest=g1 town=oslo spent:30
-1 '4/r4 |f guest=g1 town=oslo spent:30
-1 '5/r4 |f guest=g1 town=oslo spent:30
-1 '6/r4 |f guest=g1 town=oslo spent:30
-1 '7/r4 |f guest=g1 town=oslo spent:30
-1 '8/r4 |f guest=g1 town=oslo spent:30
-1 '9/r4 |f guest=g1 town=oslo spent:30
-1 '0/r5 |f guest=g1 town=lima spent:17
-1 '1/r5 |f guest=g1 town=lima spent:17
-1 '2/r5 |f guest=g1 town=lima spent:17
-1 '3/r5 |f guest=g1 town=lima spent:17
-1 '4/r5 |f guest=g1 town=lima spent:17
-1 '5/r5 |f guest=g1 town=lima spent:17
-1 '6/r5 |f guest=g1 town=lima spent:17
-1 '7/r5 |f guest=g1 town=lima spent:17
-1 '8/r5 |f guest=g1 town=lima spent:17
-1 '9/r5 |f guest=g1 town=lima spent:17
1 '0/r6 |f guest=g1 town=new%20york spent:50
1 '1/r6 |f guest=g1 town=new%20york spent:50
1 '2/r6 |f guest=g1 town=new%20york spent:50
1 '3/r6 |f guest=g1 town=new%20york spent:50
1 '4/r6 |f guest=g1 town=new%20york spent:50
1 '5/r6 |f guest=g1 town=new%20york spent:50
1 '6/r6 |f guest=g1 town=new%20york spent:50
1 '7/r6 |f guest=g1 town=new%20york spent:50
1 '8/r6 |f guest=g1 town=new%20york spent:50
1 '9/r6 |f guest=g1 town=new%20york spent:50
-1 '0/r7 |f guest=g2 town=oslo spent:15
-1 '1/r7 |f guest=g2 town=oslo spent:15
-1 '2/r7 |f guest=g2 town=oslo spent:15
-1 '3/r7 |f guest=g2 town=oslo spent:15
-1 '4/r7 |f guest=g2 town=oslo spent:15
-1 '5/r7 |f guest=g2 town=oslo spent:15
-1 '6/r7 |f guest=g2 town=oslo spent:15
-1 '7/r7 |f guest=g2 town=oslo spent:15
-1 '8/r7 |f guest=g2 town=oslo spent:15
-1 '9/r7 |f guest=g2 town=oslo spent:15
-1 '0/r8 |f guest=g2 town=new%20york spent:26
-1 '1/r8 |f guest=g2 town=new%20york spent:26
-1 '2/r8 |f guest=g2 town=new%20york spent:26
-1 '3/r8 |f guest=g2 town=new%20york spent:26
-1 '4/r8 |f guest=g2 town=new%20york spent:26
-1 '5/r8 |f guest=g2 town=new%20york spent:26
-1 '6/r8 |f guest=g2 town=new%20york spent:26
-1 '7/r8 |f guest=g2 town=new%20york spent:26
-1 '8/r8 |f guest=g2 town=new%20york spent:26
-1 '9/r8 |f guest=g2 town=new%20york spent:26
-1 '0/r9 |f guest=g2 town=new%20york spent:28
-1 '1/r9 |f guest=g2 town=new%20york spent:28
-1 '2/r9 |f guest=g2 town=new%20york spent:28
-1 '3/r9 |f guest=g2 town=new%20york spent:28
-1 '4/r9 |f guest=g2 town=new%20york spent:28
-1 '5/r9 |f guest=g2 town=new%20york spent:28
-1 '6/r9 |f guest=g2 town=new%20york spent:28
-1 '7/r9 |f guest=g2 town=new%20york spent:28
-1 '8/r9 |f guest=g2 town=new%20york spent:28
-1 '9/r9 |f guest=g2 town=new%20york spent:28
-1 '0/r10 |f guest=g3 town=lima spent:29 spent=missing
-1 '1/r10 |f guest=g3 town=lima spent:29 spent=missing
-1 '2/r10 |f guest=g3 town=lima spent:29 spent=missing
-1 '3/r10 |f guest=g3 town=lima spent:29 spent=missing
-1 '4/r10 |f guest=g3 town=lima spent:29 spent=missing
-1 '5/r10 |f guest=g3 town=lima spent:29 spent=missing
-1 '6/r10 |f guest=g3 town=lima spent:29 spent=missing
-1 '7/r10 |f guest=g3 town=lima spent:29 spent=missing
-1 '8/r10 |f guest=g3 town=lima spent:29 spent=missing
-1 '9/r10 |f guest=g3 town=lima spent:29 spent=missing
1 '0/r11 |f guest=g3 town=oslo spent:44
1 '1/r11 |f guest=g3 town=oslo spent:44
1 '2/r11 |f guest=g3 town=oslo spent:44
1 '3/r11 |f guest=g3 town=oslo spent:44
1 '4/r11 |f guest=g3 town=oslo spent:44
1 '5/r11 |f guest=g3 town=oslo spent:44
1 '6/r11 |f guest=g3 town=oslo spent:44
1 '7/r11 |f guest=g3 town=oslo spent:44
1 '8/r11 |f guest=g3 town=oslo spent:44
1 '9/r11 |f guest=g3 town=oslo spent:44
1 '0/r12 |f guest=g3 town=oslo spent:29
1 '1/r12 |f guest=g3 town=oslo spent:29
1 '2/r12 |f guest=g3 town=oslo spent:29
1 '3/r12 |f guest=g3 town=oslo spent:29
1 '4/r12 |f guest=g3 town=oslo spent:29
1 '5/r12 |f guest=g3 town=oslo spent:29
1 '6/r12 |f guest=g3 town=oslo spent:29
1 '7/r12 |f guest=g3 town=oslo spent:29
1 '8/r12 |f guest=g3 town=oslo spent:29
1 '9/r12 |f guest=g3 town=oslo spent:29
-1 '0/r13 |f guest=g4 town=lima spent:39
-1 '1/r13 |f guest=g4 town=lima spent:39
-1 '2/r13 |f guest=g4 town=lima spent:39
-1 '3/r13 |f guest=g4 town=lima spent:39
-1 '4/r13 |f guest=g4 town=lima spent:39
-1 '5/r13 |f guest=g4 town=lima spent:39
-1 '6/r13 |f guest=g4 town=lima spent:39
-1 '7/r13 |f guest=g4 town=lima spent:39
-1 '8/r13 |f guest=g4 town=lima spent:39
-1 '9/r13 |f guest=g4 town=lima spent:39
-1 '0/r14 |f guest=g4 town=new%20york spent:39
-1 '1/r14 |f guest=g4 town=new%20york spent:39
-1 '2/r14 |f guest=g4 town=new%20york spent:39
-1 '3/r14 |f guest=g4 town=new%20york spent:39
-1 '4/r14 |f guest=g4 town=new%20york spent:39
-1 '5/r14 |f guest=g4 town=new%20york spent:39
-1 '6/r14 |f guest=g4 town=new%20york spent:39
-1 '7/r14 |f guest=g4 town=new%20york spent:39
-1 '8/r14 |f guest=g4 town=new%20york spent:39
-1 '9/r14 |f guest=g4 town=new%20york spent:39
-1 '0/r15 |f guest=g4 town=lima spent:35
-1 '1/r15 |f guest=g4 town=lima spent:35
-1 '2/r15 |f guest=g4 town=lima spent:35
-1 '3/r15 |f guest=g4 town=lima spent:35
-1 '4/r15 |f guest=g4 town=lima spent:35
-1 '5/r15 |f guest=g4 town=lima spent:35
-1 '6/r15 |f guest=g4 town=lima spent:35
-1 '7/r15 |f guest=g4 town=lima spent:35
-1 '8/r15 |f guest=g4 town=lima spent:35
-1 '9/r15 |f guest=g4 town=lima spent:35
-1 '0/r16 |f guest=g5 town=lima spent:27
-1 '1/r16 |f guest=g5 town=lima spent:27
-1 '2/r16 |f guest=g5 town=lima spent:27
-1 '3/r16 |f guest=g5 town=lima spent:27
-1 '4/r16 |f guest=g5 town=lima spent:27
-1 '5/r16 |f guest=g5 town=lima spent:27
-1 '6/r16 |f guest=g5 town=lima spent:27
-1 '7/r16 |f guest=g5 town=lima spent:27
-1 '8/r16 |f guest=g5 town=lima spent:27
-1 '9/r16 |f guest=g5 town=lima spent:27
-1 '0/r17 |f guest=g5 town=oslo spent:27
-1 '1/r17 |f guest=g5 town=oslo spent:27
-1 '2/r17 |f guest=g5 town=oslo spent:27
-1 '3/r17 |f guest=g5 town=oslo spent:27
-1 '4/r17 |f guest=g5 town=oslo spent:27
-1 '5/r17 |f guest=g5 town=oslo spent:27
-1 '6/r17 |f guest=g5 town=oslo spent:27
-1 '7/r17 |f guest=g5 town=oslo spent:27
-1 '8/r17 |f guest=g5 town=oslo spent:27
-1 '9/r17 |f guest=g5 town=oslo spent:27
-1 '0/r18 |f guest=g5 town=lima spent:28
-1 '1/r18 |f guest=g5 town=lima spent:28
-1 '2/r18 |f guest=g5 town=lima spent:28
-1 '3/r18 |f guest=g5 town=lima spent:28
-1 '4/r18 |f guest=g5 town=lima spent:28
-1 '5/r18 |f guest=g5 town=lima spent:28
-1 '6/r18 |f guest=g5 town=lima spent:28
-1 '7/r18 |f guest=g5 town=lima spent:28
-1 '8/r18 |f guest=g5 town=lima spent:28
-1 '9/r18 |f guest=g5 town=lima spent:28
1 '0/r19 |f guest=g6 town=oslo spent:29 spent=missing
1 '1/r19 |f guest=g6 town=oslo spent:29 spent=missing
1 '2/r19 |f guest=g6 town=oslo spent:29 spent=missing
1 '3/r19 |f guest=g6 town=oslo spent:29 spent=missing
1 '4/r19 |f guest=g6 town=oslo spent:29 spent=missing
1 '5/r19 |f guest=g6 town=oslo spent:29 spent=missing
1 '6/r19 |f guest=g6 town=oslo spent:29 spent=missing
1 '7/r19 |f guest=g6 town=oslo spent:29 spent=missing
1 '8/r19 |f guest=g6 town=oslo spent:29 spent=missing
1 '9/r19 |f guest=g6 town=oslo spent:29 spent=missing
-1 '0/r20 |f guest=g6 town=new%20york spent:13
-1 '1/r20 |f guest=g6 town=new%20york spent:13
-1 '2/r20 |f guest=g6 town=new%20york spent:13
-1 '3/r20 |f guest=g6 town=new%20york spent:13
-1 '4/r20 |f guest=g6 town=new%20york spent:13
-1 '5/r20 |f guest=g6 town=new%20york spent:13
-1 '6/r20 |f guest=g6 town=new%20york spent:13
-1 '7/r20 |f guest=g6 town=new%20york spent:13
-1 '8/r20 |f guest=g6 town=new%20york spent:13
-1 '9/r20 |f guest=g6 town=new%20york spent:13
1 '0/r21 |f guest=g6 town=lima spent:50
1 '1/r21 |f guest=g6 town=lima spent:50
1 '2/r21 |f guest=g6 town=lima spent:50
1 '3/r21 |f guest=g6 town=lima spent:50
1 '4/r21 |f guest=g6 town=lima spent:50
1 '5/r21 |f guest=g6 town=lima spent:50
1 '6/r21 |f guest=g6 town=lima spent:50
1 '7/r21 |f guest=g6 town=lima spent:50
1 '8/r21 |f guest=g6 town=lima spent:50
1 '9/r21 |f guest=g6 town=lima spent:50
1 '0/r22 |f guest=g7 town=new%20york spent:23
1 '1/r22 |f guest=g7 town=new%20york spent:23
1 '2/r22 |f guest=g7 town=new%20york spent:23
1 '3/r22 |f guest=g7 town=new%20york spent:23
1 '4/r22 |f guest=g7 town=new%20york spent:23
1 '5/r22 |f guest=g7 town=new%20york spent:23
1 '6/r22 |f guest=g7 town=new%20york spent:23
1 '7/r22 |f guest=g7 town=new%20york spent:23
1 '8/r22 |f guest=g7 town=new%20york spent:23
1 '9/r22 |f guest=g7 town=new%20york spent:23
1 '0/r23 |f guest=g7 town=new%20york spent:23
1 '1/r23 |f guest=g7 town=new%20york spent:23
1 '2/r23 |f guest=g7 town=new%20york spent:23
1 '3/r23 |f guest=g7 town=new%20york spent:23
1 '4/r23 |f guest=g7 town=new%20york spent:23
1 '5/r23 |f guest=g7 town=new%20york spent:23
1 '6/r23 |f guest=g7 town=new%20york spent:23
1 '7/r23 |f guest=g7 town=new%20york spent:23
1 '8/r23 |f guest=g7 town=new%20york spent:23
1 '9/r23 |f guest=g7 town=new%20york spent:23
-1 '0/r24 |f guest=g7 town=oslo spent:22
-1 '1/r24 |f guest=g7 town=oslo spent:22
-1 '2/r24 |f guest=g7 town=oslo spent:22
-1 '3/r24 |f guest=g7 town=oslo spent:22
-1 '4/r24 |f guest=g7 town=oslo spent:22
-1 '5/r24 |f guest=g7 town=oslo spent:22
-1 '6/r24 |f guest=g7 town=oslo spent:22
-1 '7/r24 |f guest=g7 town=oslo spent:22
-1 '8/r24 |f guest=g7 town=oslo spent:22
-1 '9/r24 |f guest=g7 town=oslo spent:22
1 '0/r25 |f guest=g8 town=new%20york spent:37
1 '1/r25 |f guest=g8 town=new%20york spent:37
1 '2/r25 |f guest=g8 town=new%20york spent:37
1 '3/r25 |f guest=g8 town=new%20york spent:37
1 '4/r25 |f guest=g8 town=new%20york spent:37
1 '5/r25 |f guest=g8 town=new%20york spent:37
1 '6/r25 |f guest=g8 town=new%20york spent:37
1 '7/r25 |f guest=g8 town=new%20york spent:37
1 '8/r25 |f guest=g8 town=new%20york spent:37
1 '9/r25 |f guest=g8 town=new%20york spent:37
-1 '0/r26 |f guest=g8 town=lima spent:28
-1 '1/r26 |f guest=g8 town=lima spent:28
-1 '2/r26 |f guest=g8 town=lima spent:28
-1 '3/r26 |f guest=g8 town=lima spent:28
-1 '4/r26 |f guest=g8 town=lima spent:28
-1 '5/r26 |f guest=g8 town=lima spent:28
-1 '6/r26 |f guest=g8 town=lima spent:28
-1 '7/r26 |f guest=g8 town=lima spent:28
-1 '8/r26 |f guest=g8 town=lima spent:28
-1 '9/r26 |f guest=g8 town=lima spent:28
-1 '0/r27 |f guest=g8 town=oslo spent:19
-1 '1/r27 |f guest=g8 town=oslo spent:19
-1 '2/r27 |f guest=g8 town=oslo spent:19
-1 '3/r27 |f guest=g8 town=oslo spent:19
-1 '4/r27 |f guest=g8 town=oslo spent:19
-1 '5/r27 |f guest=g8 town=oslo spent:19
-1 '6/r27 |f guest=g8 town=oslo spent:19
-1 '7/r27 |f guest=g8 town=oslo spent:19
-1 '8/r27 |f guest=g8 town=oslo spent:19
-1 '9/r27 |f guest=g8 town=oslo spent:19
-1 '0/r28 |f guest=g9 town=oslo spent:29 spent=missing
-1 '1/r28 |f guest=g9 town=oslo spent:29 spent=missing
-1 '2/r28 |f guest=g9 town=oslo spent:29 spent=missing
-1 '3/r28 |f guest=g9 town=oslo spent:29 spent=missing
-1 '4/r28 |f guest=g9 town=oslo spent:29 spent=missing
-1 '5/r28 |f guest=g9 town=oslo spent:29 spent=missing
-1 '6/r28 |f guest=g9 town=oslo spent:29 spent=missing
-1 '7/r28 |f guest=g9 town=oslo spent:29 spent=missing
-1 '8/r28 |f guest=g9 town=oslo spent:29 spent=missing
-1 '9/r28 |f guest=g9 town=oslo spent:29 spent=missing
1 '0/r29 |f guest=g9 town=lima spent:46
1 '1/r29 |f guest=g9 town=lima spent:46
1 '2/r29 |f guest=g9 town=lima spent:46
1 '3/r29 |f guest=g9 town=lima spent:46
1 '4/r29 |f guest=g9 town=lima spent:46
1 '5/r29 |f guest=g9 town=lima spent:46
1 '6/r29 |f guest=g9 town=lima spent:46
1 '7/r29 |f guest=g9 town=lima spent:46
1 '8/r29 |f guest=g9 town=lima spent:46
1 '9/r29 |f guest=g9 town=lima spent:46
-1 '0/r30 |f guest=g9 town=lima spent:26
-1 '1/r30 |f guest=g9 town=lima spent:26
-1 '2/r30 |f guest=g9 town=lima spent:26
-1 '3/r30 |f guest=g9 town=lima spent:26
-1 '4/r30 |f guest=g9 town=lima spent:26
-1 '5/r30 |f guest=g9 town=lima spent:26
-1 '6/r30 |f guest=g9 town=lima spent:26
-1 '7/r30 |f guest=g9 town=lima spent:26
-1 '8/r30 |f guest=g9 town=lima spent:26
-1 '9/r30 |f guest=g9 town=lima spent:26
1 '0/r31 |f guest=g10 town=lima spent:48
1 '1/r31 |f guest=g10 town=lima spent:48
1 '2/r31 |f guest=g10 town=lima spent:48
1 '3/r31 |f guest=g10 town=lima spent:48
1 '4/r31 |f guest=g10 town=lima spent:48
1 '5/r31 |f guest=g10 town=lima spent:48
1 '6/r31 |f guest=g10 town=lima spent:48
1 '7/r31 |f guest=g10 town=lima spent:48
1 '8/r31 |f guest=g10 town=lima spent:48
1 '9/r31 |f guest=g10 town=lima spent:48
1 '0/r32 |f guest=g10 town=new%20york spent:36
1 '1/r32 |f guest=g10 town=new%20york spent:36
1 '2/r32 |f guest=g10 town=new%20york spent:36
1 '3/r32 |f guest=g10 town=new%20york spent:36
1 '4/r32 |f guest=g10 town=new%20york spent:36
1 '5/r32 |f guest=g10 town=new%20york spent:36
1 '6/r32 |f guest=g10 town=new%20york spent:36
1 '7/r32 |f guest=g10 town=new%20york spent:36
1 '8/r32 |f guest=g10 town=new%20york spent:36
1 '9/r32 |f guest=g10 town=new%20york spent:36
-1 '0/r33 |f guest=g10 town=oslo spent:15
-1 '1/r33 |f guest=g10 town=oslo spent:15
-1 '2/r33 |f guest=g10 town=oslo spent:15
-1 '3/r33 |f guest=g10 town=oslo spent:15
-1 '4/r33 |f guest=g10 town=oslo spent:15
-1 '5/r33 |f guest=g10 town=oslo spent:15
-1 '6/r33 |f guest=g10 town=oslo spent:15
-1 '7/r33 |f guest=g10 town=oslo spent:15
-1 '8/r33 |f guest=g10 town=oslo spent:15
-1 '9/r33 |f guest=g10 town=oslo spent:15
1 '0/r34 |f guest=g11 town=lima spent:23
1 '1/r34 |f guest=g11 town=lima spent:23
1 '2/r34 |f guest=g11 town=lima spent:23
1 '3/r34 |f guest=g11 town=lima spent:23
1 '4/r34 |f guest=g11 town=lima spent:23
1 '5/r34 |f guest=g11 town=lima spent:23
1 '6/r34 |f guest=g11 town=lima spent:23
1 '7/r34 |f guest=g11 town=lima spent:23
1 '8/r34 |f guest=g11 town=lima spent:23
1 '9/r34 |f guest=g11 town=lima spent:23
-1 '0/r35 |f guest=g11 town=oslo spent:33
-1 '1/r35 |f guest=g11 town=oslo spent:33
-1 '2/r35 |f guest=g11 town=oslo spent:33
-1 '3/r35 |f guest=g11 town=oslo spent:33
-1 '4/r35 |f guest=g11 town=oslo spent:33
-1 '5/r35 |f guest=g11 town=oslo spent:33
-1 '6/r35 |f guest=g11 town=oslo spent:33
-1 '7/r35 |f guest=g11 town=oslo spent:33
-1 '8/r35 |f guest=g11 town=oslo spent:33
-1 '9/r35 |f guest=g11 town=oslo spent:33
1 '0/r36 |f guest=g11 town=new%20york spent:44
1 '1/r36 |f guest=g11 town=new%20york spent:44
1 '2/r36 |f guest=g11 town=new%20york spent:44
1 '3/r36 |f guest=g11 town=new%20york spent:44
1 '4/r36 |f guest=g11 town=new%20york spent:44
1 '5/r36 |f guest=g11 town=new%20york spent:44
1 '6/r36 |f guest=g11 town=new%20york spent:44
1 '7/r36 |f guest=g11 town=new%20york spent:44
1 '8/r36 |f guest=g11 town=new%20york spent:44
1 '9/r36 |f guest=g11 town=new%20york spent:44
1 '0/r37 |f guest=g12 town=oslo spent:29 spent=missing
1 '1/r37 |f guest=g12 town=oslo spent:29 spent=missing
1 '2/r37 |f guest=g12 town=oslo spent:29 spent=missing
1 '3/r37 |f guest=g12 town=oslo spent:29 spent=missing
1 '4/r37 |f guest=g12 town=oslo spent:29 spent=missing
1 '5/r37 |f guest=g12 town=oslo spent:29 spent=missing
1 '6/r37 |f guest=g12 town=oslo spent:29 spent=missing
1 '7/r37 |f guest=g12 town=oslo spent:29 spent=missing
1 '8/r37 |f guest=g12 town=oslo spent:29 spent=missing
1 '9/r37 |f guest=g12 town=oslo spent:29 spent=missing
1 '0/r38 |f guest=g12 town=new%20york spent:47
1 '1/r38 |f guest=g12 town=new%20york spent:47
1 '2/r38 |f guest=g12 town=new%20york spent:47
1 '3/r38 |f guest=g12 town=new%20york spent:47
1 '4/r38 |f guest=g12 town=new%20york spent:47
1 '5/r38 |f guest=g12 town=new%20york spent:47
1 '6/r38 |f guest=g12 town=new%20york spent:47
1 '7/r38 |f guest=g12 town=new%20york spent:47
1 '8/r38 |f guest=g12 town=new%20york spent:47
1 '9/r38 |f guest=g12 town=new%20york spent:47
1 '0/r39 |f guest=g12 town=oslo spent:38
1 '1/r39 |f guest=g12 town=oslo spent:38
1 '2/r39 |f guest=g12 town=oslo spent:38
1 '3/r39 |f guest=g12 town=oslo spent:38
1 '4/r39 |f guest=g12 town=oslo spent:38
1 '5/r39 |f guest=g12 town=oslo spent:38
1 '6/r39 |f guest=g12 town=oslo spent:38
1 '7/r39 |f guest=g12 town=oslo spent:38
1 '8/r39 |f guest=g12 town=oslo spent:38
1 '9/r39 |f guest=g12 town=oslo spent:38
1 '0/r40 |f guest=g13 town=lima spent:49
1 '1/r40 |f guest=g13 town=lima spent:49
1 '2/r40 |f guest=g13 town=lima spent:49
1 '3/r40 |f guest=g13 town=lima spent:49
1 '4/r40 |f guest=g13 town=lima spent:49
1 '5/r40 |f guest=g13 town=lima spent:49
1 '6/r40 |f guest=g13 town=lima spent:49
1 '7/r40 |f guest=g13 town=lima spent:49
1 '8/r40 |f guest=g13 town=lima spent:49
1 '9/r40 |f guest=g13 town=lima spent:49
1 '0/r41 |f guest=g13 town=oslo spent:39
1 '1/r41 |f guest=g13 town=oslo spent:39
1 '2/r41 |f guest=g13 town=oslo spent:39
1 '3/r41 |f guest=g13 town=oslo spent:39
1 '4/r41 |f guest=g13 town=oslo spent:39
1 '5/r41 |f guest=g13 town=oslo spent:39
1 '6/r41 |f guest=g13 town=oslo spent:39
1 '7/r41 |f guest=g13 town=oslo spent:39
1 '8/r41 |f guest=g13 town=oslo spent:39
1 '9/r41 |f guest=g13 town=oslo spent:39
1 '0/r42 |f guest=g13 town=oslo spent:27
1 '1/r42 |f guest=g13 town=oslo spent:27
1 '2/r42 |f guest=g13 town=oslo spent:27
1 '3/r42 |f guest=g13 town=oslo spent:27
1 '4/r42 |f guest=g13 town=oslo spent:27
1 '5/r42 |f guest=g13 town=oslo spent:27
1 '6/r42 |f guest=g13 town=oslo spent:27
1 '7/r42 |f guest=g13 town=oslo spent:27
1 '8/r42 |f guest=g13 town=oslo spent:27
1 '9/r42 |f guest=g13 town=oslo spent:27
1 '0/r43 |f guest=g14 town=oslo spent:43
1 '1/r43 |f guest=g14 town=oslo spent:43
1 '2/r43 |f guest=g14 town=oslo spent:43
1 '3/r43 |f guest=g14 town=oslo spent:43
1 '4/r43 |f guest=g14 town=oslo spent:43
1 '5/r43 |f guest=g14 town=oslo spent:43
1 '6/r43 |f guest=g14 town=oslo spent:43
1 '7/r43 |f guest=g14 town=oslo spent:43
1 '8/r43 |f guest=g14 town=oslo spent:43
1 '9/r43 |f guest=g14 town=oslo spent:43
-1 '0/r44 |f guest=g14 town=lima spent:18
-1 '1/r44 |f guest=g14 town=lima spent:18
-1 '2/r44 |f guest=g14 town=lima spent:18
-1 '3/r44 |f guest=g14 town=lima spent:18
-1 '4/r44 |f guest=g14 town=lima spent:18
-1 '5/r44 |f guest=g14 town=lima spent:18
-1 '6/r44 |f guest=g14 town=lima spent:18
-1 '7/r44 |f guest=g14 town=lima spent:18
-1 '8/r44 |f guest=g14 town=lima spent:18
-1 '9/r44 |f guest=g14 town=lima spent:18
1 '0/r45 |f guest=g14 town=oslo spent:20
1 '1/r45 |f guest=g14 town=oslo spent:20
1 '2/r45 |f guest=g14 town=oslo spent:20
1 '3/r45 |f guest=g14 town=oslo spent:20
1 '4/r45 |f guest=g14 town=oslo spent:20
1 '5/r45 |f guest=g14 town=oslo spent:20
1 '6/r45 |f guest=g14 town=oslo spent:20
1 '7/r45 |f guest=g14 town=oslo spent:20
1 '8/r45 |f guest=g14 town=oslo spent:20
1 '9/r45 |f guest=g14 town=oslo spent:20
1 '0/r46 |f guest=g15 town=oslo spent:29 spent=missing
1 '1/r46 |f guest=g15 town=oslo spent:29 spent=missing
1 '2/r46 |f guest=g15 town=oslo spent:29 spent=missing
1 '3/r46 |f guest=g15 town=oslo spent:29 spent=missing
1 '4/r46 |f guest=g15 town=oslo spent:29 spent=missing
1 '5/r46 |f guest=g15 town=oslo spent:29 spent=missing
1 '6/r46 |f guest=g15 town=oslo spent:29 spent=missing
1 '7/r46 |f guest=g15 town=oslo spent:29 spent=missing
1 '8/r46 |f guest=g15 town=oslo spent:29 spent=missing
1 '9/r46 |f guest=g15 town=oslo spent:29 spent=missing
1 '0/r47 |f guest=g15 town=lima spent:47
1 '1/r47 |f guest=g15 town=lima spent:47
1 '2/r47 |f guest=g15 town=lima spent:47
1 '3/r47 |f guest=g15 town=lima spent:47
1 '4/r47 |f guest=g15 town=lima spent:47
1 '5/r47 |f guest=g15 town=lima spent:47
1 '6/r47 |f guest=g15 town=lima spent:47
1 '7/r47 |f guest=g15 town=lima spent:47
1 '8/r47 |f guest=g15 town=lima spent:47
1 '9/r47 |f guest=g15 town=lima spent:47
1 '0/r48 |f guest=g15 town=oslo spent:27
1 '1/r48 |f guest=g15 town=oslo spent:27
1 '2/r48 |f guest=g15 town=oslo spent:27
1 '3/r48 |f guest=g15 town=oslo spent:27
1 '4/r48 |f guest=g15 town=oslo spent:27
1 '5/r48 |f guest=g15 town=oslo spent:27
1 '6/r48 |f guest=g15 town=oslo spent:27
1 '7/r48 |f guest=g15 town=oslo spent:27
1 '8/r48 |f guest=g15 town=oslo spent:27
1 '9/r48 |f guest=g15 town=oslo spent:27
1 '0/r49 |f guest=g16 town=oslo spent:40
1 '1/r49 |f guest=g16 town=oslo spent:40
1 '2/r49 |f guest=g16 town=oslo spent:40
1 '3/r49 |f guest=g16 town=oslo spent:40
1 '4/r49 |f guest=g16 town=oslo spent:40
1 '5/r49 |f guest=g16 town=oslo spent:40
1 '6/r49 |f guest=g16 town=oslo spent:40
1 '7/r49 |f guest=g16 town=oslo spent:40
1 '8/r49 |f guest=g16 town=oslo spent:40
1 '9/r49 |f guest=g16 town=oslo spent:40
-1 '0/r50 |f guest=g16 town=oslo spent:20
-1 '1/r50 |f guest=g16 town=oslo spent:20
-1 '2/r50 |f guest=g16 town=oslo spent:20
-1 '3/r50 |f guest=g16 town=oslo spent:20
-1 '4/r50 |f guest=g16 town=oslo spent:20
-1 '5/r50 |f guest=g16 town=oslo spent:20
-1 '6/r50 |f guest=g16 town=oslo spent:20
-1 '7/r50 |f guest=g16 town=oslo spent:20
-1 '8/r50 |f guest=g16 town=oslo spent:20
-1 '9/r50 |f guest=g16 town=oslo spent:20
1 '0/r51 |f guest=g16 town=lima spent:22
1 '1/r51 |f guest=g16 town=lima spent:22
1 '2/r51 |f guest=g16 town=lima spent:22
1 '3/r51 |f guest=g16 town=lima spent:22
1 '4/r51 |f guest=g16 town=lima spent:22
1 '5/r51 |f guest=g16 town=lima spent:22
1 '6/r51 |f guest=g16 town=lima spent:22
1 '7/r51 |f guest=g16 town=lima spent:22
1 '8/r51 |f guest=g16 town=lima spent:22
1 '9/r51 |f guest=g16 town=lima spent:22
-1 '0/r52 |f guest=g17 town=new%20york spent:27
-1 '1/r52 |f guest=g17 town=new%20york spent:27
-1 '2/r52 |f guest=g17 town=new%20york spent:27
-1 '3/r52 |f guest=g17 town=new%20york spent:27
-1 '4/r52 |f guest=g17 town=new%20york spent:27
-1 '5/r52 |f guest=g17 town=new%20york spent:27
-1 '6/r52 |f guest=g17 town=new%20york spent:27
-1 '7/r52 |f guest=g17 town=new%20york spent:27
-1 '8/r52 |f guest=g17 town=new%20york spent:27
-1 '9/r52 |f guest=g17 town=new%20york spent:27
-1 '0/r53 |f guest=g17 town=new%20york spent:25
-1 '1/r53 |f guest=g17 town=new%20york spent:25
-1 '2/r53 |f guest=g17 town=new%20york spent:25
-1 '3/r53 |f guest=g17 town=new%20york spent:25
-1 '4/r53 |f guest=g17 town=new%20york spent:25
-1 '5/r53 |f guest=g17 town=new%20york spent:25
-1 '6/r53 |f guest=g17 town=new%20york spent:25
-1 '7/r53 |f guest=g17 town=new%20york spent:25
-1 '8/r53 |f guest=g17 town=new%20york spent:25
-1 '9/r53 |f guest=g17 town=new%20york spent:25
1 '0/r54 |f guest=g17 town=oslo spent:44
1 '1/r54 |f guest=g17 town=oslo spent:44
1 '2/r54 |f guest=g17 town=oslo spent:44
1 '3/r54 |f guest=g17 town=oslo spent:44
1 '4/r54 |f guest=g17 town=oslo spent:44
1 '5/r54 |f guest=g17 town=oslo spent:44
1 '6/r54 |f guest=g17 town=oslo spent:44
1 '7/r54 |f guest=g17 town=oslo spent:44
1 '8/r54 |f guest=g17 town=oslo spent:44
1 '9/r54 |f guest=g17 town=oslo spent:44
1 '0/r55 |f guest=g18 town=lima spent:29 spent=missing
1 '1/r55 |f guest=g18 town=lima spent:29 spent=missing
1 '2/r55 |f guest=g18 town=lima spent:29 spent=missing
1 '3/r55 |f guest=g18 town=lima spent:29 spent=missing
1 '4/r55 |f guest=g18 town=lima spent:29 spent=missing
1 '5/r55 |f guest=g18 town=lima spent:29 spent=missing
1 '6/r55 |f guest=g18 town=lima spent:29 spent=missing
1 '7/r55 |f guest=g18 town=lima spent:29 spent=missing
1 '8/r55 |f guest=g18 town=lima spent:29 spent=missing
1 '9/r55 |f guest=g18 town=lima spent:29 spent=missing
1 '0/r56 |f guest=g18 town=new%20york spent:46
1 '1/r56 |f guest=g18 town=new%20york spent:46
1 '2/r56 |f guest=g18 town=new%20york spent:46
1 '3/r56 |f guest=g18 town=new%20york spent:46
1 '4/r56 |f guest=g18 town=new%20york spent:46
1 '5/r56 |f guest=g18 town=new%20york spent:46
1 '6/r56 |f guest=g18 town=new%20york spent:46
1 '7/r56 |f guest=g18 town=new%20york spent:46
1 '8/r56 |f guest=g18 town=new%20york spent:46
1 '9/r56 |f guest=g18 town=new%20york spent:46
1 '0/r57 |f guest=g18 town=lima spent:47
1 '1/r57 |f guest=g18 town=lima spent:47
1 '2/r57 |f guest=g18 town=lima spent:47
1 '3/r57 |f guest=g18 town=lima spent:47
1 '4/r57 |f guest=g18 town=lima spent:47
1 '5/r57 |f guest=g18 town=lima spent:47
1 '6/r57 |f guest=g18 town=lima spent:47
1 '7/r57 |f guest=g18 town=lima spent:47
1 '8/r57 |f guest=g18 town=lima spent:47
1 '9/r57 |f guest=g18 town=lima spent:47
-1 '0/r58 |f guest=g19 town=lima spent:18
-1 '1/r58 |f guest=g19 town=lima spent:18
-1 '2/r58 |f guest=g19 town=lima spent:18
-1 '3/r58 |f guest=g19 town=lima spent:18
-1 '4/r58 |f guest=g19 town=lima spent:18
-1 '5/r58 |f guest=g19 town=lima spent:18
-1 '6/r58 |f guest=g19 town=lima spent:18
-1 '7/r58 |f guest=g19 town=lima spent:18
-1 '8/r58 |f guest=g19 town=lima spent:18
-1 '9/r58 |f guest=g19 town=lima spent:18
1 '0/r59 |f guest=g19 town=new%20york spent:35
1 '1/r59 |f guest=g19 town=new%20york spent:35
1 '2/r59 |f guest=g19 town=new%20york spent:35
1 '3/r59 |f guest=g19 town=new%20york spent:35
1 '4/r59 |f guest=g19 town=new%20york spent:35
1 '5/r59 |f guest=g19 town=new%20york spent:35
1 '6/r59 |f guest=g19 town=new%20york spent:35
1 '7/r59 |f guest=g19 town=new%20york spent:35
1 '8/r59 |f guest=g19 town=new%20york spent:35
1 '9/r59 |f guest=g19 town=new%20york spent:35
1 '0/r60 |f guest=g19 town=oslo spent:38
1 '1/r60 |f guest=g19 town=oslo spent:38
1 '2/r60 |f guest=g19 town=oslo spent:38
1 '3/r60 |f guest=g19 town=oslo spent:38
1 '4/r60 |f guest=g19 town=oslo spent:38
1 '5/r60 |f guest=g19 town=oslo spent:38
1 '6/r60 |f guest=g19 town=oslo spent:38
1 '7/r60 |f guest=g19 town=oslo spent:38
1 '8/r60 |f guest=g19 town=oslo spent:38
1 '9/r60 |f guest=g19 town=oslo spent:38
'@end,lines=600
