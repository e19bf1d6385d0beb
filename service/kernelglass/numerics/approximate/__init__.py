"""What the two kinds of index share: their protocol, and how a recall is tuned and measured."""
