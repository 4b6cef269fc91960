"""Patches with gevent or eventlet, and then serves the Flask site or runs its worker."""

import sys

library, job = sys.argv[1:3]
if library == "gevent":
    import gevent.monkey

    gevent.monkey.patch_all()
else:
    import eventlet

    eventlet.monkey_patch()

from flask_site import app, hooks  # noqa: E402


def serve(address):
    if library == "gevent":
        import gevent.pywsgi

        gevent.pywsgi.WSGIServer(address, app).serve_forever()
    else:
        import eventlet.wsgi

        eventlet.wsgi.server(eventlet.listen(address), app)


if job == "work":
    import threading

    threading.Thread(target=serve, args=[("127.0.0.1", int(sys.argv[3]))], daemon=True).start()
    print(hooks.work(concurrency=int(sys.argv[4])), flush=True)
else:
    serve(("127.0.0.1", int(sys.argv[3])))
