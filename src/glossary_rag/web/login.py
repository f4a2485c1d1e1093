"""The API key, and the browser's stand-in for it: a signed cookie that the login form hands out."""

import hashlib
import hmac
import time
from urllib.parse import parse_qs

from fastapi import APIRouter
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from glossary_rag.web.rendering import render

COOKIE = "glossary_rag_login"
LOGIN_SECONDS = 14 * 24 * 3600


def is_authorized(request: HTTPConnection, key: str) -> bool:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    # Header bytes arrive decoded as Latin-1.
    if scheme.lower() == "bearer" and hmac.compare_digest(token.strip().encode("latin-1"), key.encode()):
        return True
    cookie = request.cookies.get(COOKIE, "")
    expiry = cookie.partition(".")[0]
    return hmac.compare_digest(cookie.encode(), _signed(expiry, key).encode()) and int(expiry) > time.time()


def login_form(root: str, status: int, *, refused: bool = False) -> Response:
    return HTMLResponse(render("login.html", root=root, refused=refused), status)


def login_routes(key: str, root: str) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/login")
    async def form() -> Response:
        return login_form(root, 200)

    @router.post("/login")
    async def log_in(request: Request) -> Response:
        given = parse_qs((await request.body()).decode("latin-1")).get("key", [""])[0]
        if not hmac.compare_digest(given.strip().encode(), key.encode()):
            return login_form(root, 401, refused=True)
        response = RedirectResponse(f"{root}/", 303)
        # The cookie needs no record on the server, so it holds across restarts and replicas.
        cookie = _signed(str(int(time.time()) + LOGIN_SECONDS), key)
        response.set_cookie(COOKIE, cookie, LOGIN_SECONDS, path=root or "/", secure=is_https(request), httponly=True)
        return response

    @router.post("/logout")
    async def log_out() -> Response:
        response = RedirectResponse(f"{root}/login", 303)
        response.delete_cookie(COOKIE, path=root or "/")
        return response

    return router


def is_https(request: HTTPConnection) -> bool:
    """Whether the browser used TLS, which ends at a proxy."""
    return any(request.headers.get(name, "").startswith("https") for name in ("x-forwarded-proto", "origin"))


def _signed(expiry: str, key: str) -> str:
    return f"{expiry}.{hmac.new(key.encode(), f'login until {expiry}'.encode(), hashlib.sha256).hexdigest()}"
