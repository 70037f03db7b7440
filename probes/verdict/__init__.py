"""What a target's answers say about its model. Nothing here does I/O or reads the clock.

An *answer* is a result that the model gave just now: no transport failure, and no replay from a cache. A *gauge* is
one way to score answers; a channel has one or more. A *norm* is a gauge fitted to one probe's baseline. A *track*
follows one gauge over one category, or over all, and remembers its *witnesses*: the probes that moved. The *engine*
takes a *state* and a round, and gives the next state, which holds the verdict. A *glance* is a look at
fingerprint probes between rounds; if it finds something, it becomes a *short round*.
"""
