"""Production's shape over time, with none of its text.

The relay takes a *glimpse* of a call, from which the worker reads its *traits*: a number or some marks for each
*signal*. Calls with the same *setup*, which is what the app holds constant, form a *group*; where a system prompt has
parts that vary, its *template* stands for it. A *profile* counts the traits of many calls. A group's *reference* is the
profile that later calls are held against, and it grows in *lots* until it is frozen. A *check* is one share of calls
that must stay near the reference's, and an *alarm* is a check that has not. Where calls come in *clumps*,
several count as one.
"""
