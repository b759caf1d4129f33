"""A WhatsApp provider on loopback, for tests and the demo.

It imports nothing else from the project, so it cannot share a mistake with the code it checks.
"""

from balcao_simulator.customers import Customers
from balcao_simulator.model import Delivery, Fault, ReceiptPlan, Redelivery, SentMessage
from balcao_simulator.number import Number
from balcao_simulator.server import Simulator

__all__ = ["Customers", "Delivery", "Fault", "Number", "ReceiptPlan", "Redelivery", "SentMessage", "Simulator"]
