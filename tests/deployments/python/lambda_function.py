import base64
import os

from shop import run_snippet
from support.deliveries import SECRET

import fiscalhook

hooks = fiscalhook.Receiver("emissornfe", SECRET, store=os.environ["STORE"], environment="any")
hooks.on("*")(id)
lambda_handler = run_snippet(4, hooks=hooks, base64=base64)["lambda_handler"]
