"""The events of a run, and the true history of each note. The seed decides all of it."""

from dataclasses import dataclass

# Each is in the order in which it happened.
HISTORIES = [
    ["nfe.autorizada"],
    ["nfe.pendente", "nfe.autorizada"],
    ["nfe.rejeitada", "nfe.autorizada"],
    ["nfe.autorizada", "nfe.cancelada"],
    ["nfe.pendente", "nfe.denegada"],
    ["nfe.pendente", "nfe.rejeitada", "nfe.autorizada", "nfe.cancelada"],
]
SHUFFLE_DISTANCE = 200
# About this many handlers of a run fork a child.
FORKS = 40


@dataclass(frozen=True)
class Planned:
    site: int
    id: str
    ref: str
    type: str
    second: int
    is_last: bool
    failure: str | None
    forks: bool

    def envelope(self):
        note = {"ref": self.ref, "ambiente": "homologacao", "cnpj_emitente": "11222333000181"}
        note |= {"falha": self.failure, "bifurca": self.forks}
        created_at = f"2026-10-04T15:50:{self.second:02}+00:00"
        return {"id": self.id, "evento": self.type, "criado_em": created_at, "dados": note}


def make(random, count, sites):
    """Exactly `count` events, in the order in which to publish them."""
    events = []
    while len(events) < count:
        site, ref = random.randrange(sites), f"order-{len(events)}"
        history = random.choice(HISTORIES)[: count - len(events)]
        # Two states in one second are the hardest to order.
        gap = random.choice([0, 1]) if len(history) == 2 else 1
        for step, type in enumerate(history):
            (failure,) = random.choices([None, "before", "after"], [96, 2, 2])
            is_last = step == len(history) - 1
            id, forks = f"{ref}-{step}", random.random() < FORKS / count
            events.append(Planned(site, id, ref, type, step * gap, is_last, failure, forks))
    places = {event: at + random.uniform(0, SHUFFLE_DISTANCE) for at, event in enumerate(events)}
    return sorted(events, key=places.get)
