"""All that runs or touches student code.

Trusted, and worth auditing: `syscalls`, `files`, `steps` and `confine` (what a run may do;
`nobody` on Gradescope), `zygote` and `launcher` (how it starts and ends), `warden` and `listener`
(its limits), `channel`, `codec`, `containers` and `frames` (what it can say) and `session` (how it
is driven). `guest` shares a process with the student's code, so nothing relies on it behaving.
`unconfined` and `portable_tree` never meet a student.
"""
