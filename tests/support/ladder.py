"""The status table, written out as an oracle that shares no code with the product."""

ACKS = (-1, 0, 1, 2, 3, 4)

TABLE = {
    "sending": {-1: "failed", 1: "sent", 2: "delivered", 3: "read", 4: "read"},
    "sent": {-1: "failed", 2: "delivered", 3: "read", 4: "read"},
    "delivered": {3: "read", 4: "read"},
    "read": {},
    "failed": {2: "delivered", 3: "read", 4: "read"},
}


def after(status, acks):
    for ack in acks:
        status = TABLE[status].get(ack, status)
    return status
