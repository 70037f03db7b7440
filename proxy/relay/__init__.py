"""The base-URL door: an HTTP/1.1 reverse proxy that forwards bytes first and shows them to a tap after.

A *conversation* is all that happens on one client connection: one *call* after another. A call borrows a *line*, a
connection to its route's upstream, from that route's *pool*. To *dial* is to make a new line. A *failure* is an error
that the door answers itself; it is a *refusal* when it comes before the request has a route.

messages, call and conversation hold the logic and do no I/O: they act through the interfaces in ports. client, line,
pool and dial put those on uvloop. A call on a pooled line needs no task and no timer. A *turn* is one pass of the event
loop, at whose end all the calls that are ready go through each step together.
"""

from proxy.relay.server import Relay

__all__ = ["Relay"]
