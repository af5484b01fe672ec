"""Paper trading on prediction markets. It holds no wallet and places no order."""
