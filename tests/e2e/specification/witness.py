"""docs/reference/protocol-failover.md: what a client keeps so that its room survives a crash."""

from . import wire
from .client import Client


class Witness(Client):
    """It keeps the whole log and every checkpoint, which only a short match can afford."""

    def __init__(self, ticket):
        super().__init__(ticket)
        self.standby = self.ticket.standby
        self.claims = {}  # by the record after their last
        self.checkpoints = []  # (head, whole), oldest first
        self.blocks_given = 0

    def claim(self):
        backed = [end for end in self.claims if end in self.chains and self._checkpoint_for(end)]
        return self.claims[max(backed)] if backed else b""

    def _checkpoint_for(self, end):
        return next(((head, whole) for head, whole in reversed(self.checkpoints)
                     if head.record <= end and self.chains.get(head.record) == head.digest), None)

    def _block(self, first, end):
        return wire.history_block(first, self.chains[first],
                                  [self.log[number] for number in range(first, end)])

    def _evidence(self, end):
        if self.claims.get(end) != self.claim():
            return wire.evidence(b"", self._block(min(self.chains), end))
        head, checkpoint = self._checkpoint_for(end)
        return wire.evidence(checkpoint, self._block(head.record, end))

    def _open(self, welcome):
        super()._open(welcome)
        self.claims = {end: claim for end, claim in self.claims.items() if end in self.chains}
        self._serial, self._incoming = 0, []

    def _take_frames(self, frames):
        super()._take_frames(frames)
        if frames.proof:
            last = [record for record in frames.records if record.ends_frame][-1]
            self.claims[last.number + 1] = wire.claim(self.welcome, last.number + 1, last.chain,
                                                      frames.proof)

    def _take_handshake(self, answer):
        super()._take_handshake(answer)
        if answer.type == wire.SUMMONS:
            whole = self._evidence(answer.record)
            for index in wire.piece_indexes(whole)[answer.first_piece:]:
                if answer.wanted >> index - answer.first_piece & 1:
                    self.socket.send(wire.evidence_datagram(self.ticket, self.nonce, answer.record,
                                                            whole, index))

    def _take_part(self, kind, body):
        super()._take_part(kind, body)
        if kind == wire.HISTORY_WANTED:
            end = wire.Reader(body).read("I")
            block = self._block(min(self.chains), end)
            for index in wire.piece_indexes(block):
                self.socket.send(self.uplink(wire.piece(wire.HISTORY_STREAM, end, block, index)))
            self.blocks_given += 1
        elif kind == wire.PIECE and body[0] == wire.CHECKPOINT_STREAM:
            self._take_checkpoint_piece(wire.read_piece(body))

    def _take_checkpoint_piece(self, piece):
        if piece.name > self._serial:
            self._serial, self._incoming = piece.name, []
        if (piece.name, piece.index) == (self._serial, len(self._incoming)):
            self._incoming.append(piece.data)
            if len(whole := b"".join(self._incoming)) == piece.total_size:
                head = wire.read_checkpoint_head(whole)
                self.checkpoints.append((head, whole))
                self.claims[head.record] = wire.claim(head, head.record, head.digest, head.proof)
                self.standby = head.standby or self.standby
        self.answers[wire.CHECKPOINT_HELD] = wire.pack("IH", self._serial, len(self._incoming))
