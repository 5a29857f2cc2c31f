"""A loop whose rounds take longer and longer, until its queue is replaced.

    stallscope run queue_history                  the symptom: the last round takes many times as long as the first
    stallscope run queue_history -D renew=20      the cure: a new queue every 20 rounds
    stallscope run queue_history -D history_ns=0  a driver that forgets finished commands needs no cure

That a driver walks all of a queue's past commands at each enqueue is a hypothesis. It fits the symptom and the cure.
"""

import numpy as np

import stallscope as ss


def design(rounds=400, renew=0, history_ns=500, n=4_096):
    d = ss.Design(runtime=ss.Runtime(history_ns=history_ns))
    frame, negated = d.buffer("frame", ss.i32, n), d.buffer("negated", ss.i32, n)

    @d.kernel
    def negate():
        for i in range(n):
            negated[i] = -frame[i]

    @d.host
    def main(h):
        took = []
        for turn in range(rounds):
            if renew and turn % renew == 0:
                h.queue("work").release()
            queue, began = h.queue("work"), h.now_us
            queue.write(frame, np.full(n, turn, np.int32))
            queue.launch(negate)
            assert (queue.read(negated, blocking=True).data == -turn).all()
            took.append(h.now_us - began)
        print(f"The first round took {took[0]:.0f} us, and the slowest {max(took):.0f} us.\n")

    return d
