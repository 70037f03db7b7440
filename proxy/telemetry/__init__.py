"""What the relay process tells the outside about its calls and itself.

The *observer* keeps each call's bytes in a *capture* until it ends. The *backlog* then reads it, in a batch with
others, and hands the result, a *record*, to its *consumers*: the metrics and the call log. The *ledger* says which
models get a *tally* of their own. A *spool* writes lines from a thread, so that nobody waits for a disk or a pipe. An
*exposition* is a text of metrics in Prometheus's format; the *admin* port serves it, and the health checks.
"""
