import json
import os
import sys

import fiscalhook

receivers = []
for line in sys.stdin:
    store, body, headers = json.loads(line)
    hooks = fiscalhook.Receiver(
        "emissornfe",
        os.environ["WEBHOOK_SECRET"],
        store=store,
        environment="any",
        namespace=f"tenant-{len(receivers)}",
    )
    hooks.on("authorized")(lambda event: None)
    receivers.append(hooks)
    print(hooks.handle(body.encode(), headers).status, len(os.listdir("/proc/self/fd")))
