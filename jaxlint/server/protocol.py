"""The errors that the protocol asks for, where pygls would give no answer or the wrong one."""

import asyncio
import json
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol

_REFUSED = object()


class Protocol(LanguageServerProtocol):
    @property
    def was_shut_down(self) -> bool:
        return self._shutdown

    def structure_message(self, data: dict[str, Any]) -> Any:
        """pygls calls this for every object within a message, and last for the message."""
        if "jsonrpc" not in data:
            return data
        if refusal := self._refusal(data):
            return self._refuse(data, *refusal)
        try:
            return super().structure_message(data)
        except JsonRpcException:
            problem = f"the parameters do not fit `{data.get('method')}`"
            return self._refuse(data, types.ErrorCodes.InvalidParams, problem)

    def handle_message(self, message: Any) -> None:
        if hasattr(message, "jsonrpc"):
            super().handle_message(message)
        elif message is not _REFUSED:
            identity = message.get("id") if isinstance(message, dict) else None
            self._send_error(identity, types.ErrorCodes.InvalidRequest, "this is no JSON-RPC 2.0")

    def answer_unreadable(self, error: Exception) -> None:
        if isinstance(error, json.JSONDecodeError | UnicodeDecodeError):
            self._send_error(None, types.ErrorCodes.ParseError, f"invalid JSON: {error}")

    def cancel_with_request(self, task: asyncio.Future[Any]) -> None:
        """pygls cancels the request for a command, and lets the command itself run on."""
        if self.msg_id is not None and (request := self._request_futures.get(self.msg_id)):
            request.add_done_callback(lambda _: task.cancel())

    def _refusal(self, data: dict[str, Any]) -> tuple[types.ErrorCodes, str] | None:
        method, codes = data.get("method"), types.ErrorCodes
        if method == types.EXIT or "result" in data or "error" in data:
            return None
        if data["jsonrpc"] != self.VERSION or not isinstance(method, str):
            return codes.InvalidRequest, "this is no JSON-RPC 2.0 request"
        if self._shutdown:
            return codes.InvalidRequest, "the server has been shut down"
        if self._workspace is None and method != types.INITIALIZE:
            return codes.ServerNotInitialized, "`initialize` has to come first"
        if self._workspace is not None and method == types.INITIALIZE:
            return codes.InvalidRequest, "`initialize` may come only once"
        if method not in self.fm.features | self.fm.builtin_features and "id" in data:
            return codes.MethodNotFound, f"there is no method `{method}`"
        return None

    def _refuse(self, data: dict[str, Any], code: types.ErrorCodes, problem: str) -> object:
        """A request gets an error. A notification or a response is dropped."""
        if "id" in data and not ("result" in data or "error" in data):
            self._send_error(data["id"], code, problem)
        return _REFUSED

    def _send_error(self, identity: object, code: types.ErrorCodes, problem: str) -> None:
        error = {"code": code.value, "message": problem}
        self._send_data({"jsonrpc": self.VERSION, "id": identity, "error": error})
