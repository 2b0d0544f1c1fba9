"""An LTI 1.3 platform on loopback, with Moodle's rules for scores and Canvas's paging."""

import html
import json
import secrets
import threading
import time
from datetime import datetime
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import jwt
import requests
from cryptography.hazmat.primitives.asymmetric import rsa

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINKING_CLAIM = "https://purl.imsglobal.org/spec/lti-dl/claim/"
SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/"
TOOL_CONFIGURATION = "https://purl.imsglobal.org/spec/lti-tool-configuration"
ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
LEARNER = [f"{ROLE}#Learner"]
INSTRUCTOR = [f"{ROLE}#Instructor"]
TEACHING_ASSISTANT = [*INSTRUCTOR, f"{ROLE}/Instructor#TeachingAssistant"]
CLIENT_ID = "client-1"
REGISTRATION_TOKEN = "registration-token"
PAGE_SIZE = 2


@cache
def get_private_key(name):
    """As a JWK, which PyJWT accepts."""
    key = jwt.algorithms.RSAAlgorithm.to_jwk(rsa.generate_private_key(65537, 2048), as_dict=True)
    return jwt.PyJWK(key)


def render_form(action, fields, target="_self"):
    """A page that posts `fields` at once."""
    inputs = "".join(
        f'<input type="hidden" name="{name}" value="{html.escape(value)}">'
        for name, value in fields.items()
    )
    form = f'<form method="post" action="{html.escape(action)}" target="{target}">{inputs}</form>'
    return f"{form}<script>document.forms[0].submit()</script>"


class LocalPlatform:
    """Its host is `localhost`, so for a browser it is another site than a tool on 127.0.0.1."""

    def __init__(self, product="generic"):
        self.product = product
        self.users = {}  # Entries of the member list, by user id.
        self.launch_roles = {}  # By user id, where they differ from the list's.
        self.line_items = {}  # The tag of each, by number.
        self.scores = {}  # The latest, by line item number and user id.
        self.requests = []  # The method and path of each.
        self.configuration_overrides = {}
        self.score_status = None  # If set, the status of every score request.
        self.fetch_tool_keys = lambda: requests.get(self.tool["jwks_uri"], timeout=30).json()
        self.tool = None  # The tool's registration request.
        self.access_tokens = {}  # The scopes of each.
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._create_handler())
        self.url = f"http://localhost:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def add_user(self, user_id, name, roles=LEARNER, **fields):
        self.users[user_id] = {"user_id": user_id, "name": name, "roles": roles} | fields

    def get_score(self, user_id, line_item=1):
        return self.scores.get((line_item, user_id), {}).get("scoreGiven")

    def create_login_parameters(self, user_id, target_url, level="", context="course-1"):
        return {
            "iss": self.url,
            "client_id": CLIENT_ID,
            "login_hint": user_id,
            "target_link_uri": target_url,
            "lti_message_hint": json.dumps([level, context, target_url.endswith("/select")]),
        }

    def create_claims(self, query):
        """The launch that answers the authorization request `query`."""
        user = self.users[query["login_hint"]]
        level, context, is_deep_linking = json.loads(query["lti_message_hint"])
        grade_service = {
            "scope": [f"{SCOPE}score", f"{SCOPE}lineitem.readonly"],
            "lineitems": f"{self.url}/items",
        }
        for number, tag in self.line_items.items():
            if tag == f"tensorgrader:{level}":
                grade_service["lineitem"] = f"{self.url}/items/{number}?type_id=1"
        claims = {
            "iss": self.url,
            "aud": query["client_id"],
            "sub": user["user_id"],
            "iat": int(time.time()),
            "exp": int(time.time()) + 600,
            "nonce": query["nonce"],
            "name": user["name"],
            "email": user.get("email"),
            f"{CLAIM}version": "1.3.0",
            f"{CLAIM}deployment_id": "1",
            f"{CLAIM}roles": self.launch_roles.get(user["user_id"], user["roles"]),
            f"{CLAIM}context": {"id": context, "title": f"<b>{context}</b>"},
            f"{CLAIM}lis": {"person_sourcedid": user.get("lis_person_sourcedid", "")},
            f"{CLAIM}custom": {"level": level, "canvas_user_id": "$Canvas.user.id"},
            f"{CLAIM}tool_platform": {"product_family_code": self.product},
            "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint": grade_service,
            "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice": {
                "context_memberships_url": f"{self.url}/members"
            },
        }
        if not is_deep_linking:
            link = {f"{CLAIM}resource_link": {"id": f"link-{level}"}}
            return claims | link | {f"{CLAIM}message_type": "LtiResourceLinkRequest"}
        return claims | {
            f"{CLAIM}message_type": "LtiDeepLinkingRequest",
            f"{DEEP_LINKING_CLAIM}deep_linking_settings": {
                "deep_link_return_url": f"{self.url}/return",
                "accept_types": ["ltiResourceLink"],
                "accept_presentation_document_targets": ["iframe", "window"],
                "accept_multiple": True,
                "data": "opaque",
            },
        }

    def sign_claims(self, claims, key_name="platform"):
        return jwt.encode(claims, get_private_key(key_name), "RS256", {"kid": "key-1"})

    def decode_tool_token(self, token, audience):
        key = jwt.PyJWKSet.from_dict(self.fetch_tool_keys())[
            jwt.get_unverified_header(token)["kid"]
        ]
        return jwt.decode(token, key, ["RS256"], audience=audience, issuer=CLIENT_ID)

    def _route_request(self, method, path, query, body, bearer):
        """Returns the status, the JSON or HTML, and the headers."""
        scopes = self.access_tokens.get(bearer, "")
        match method, path.split("/")[1:]:
            case "GET", ["configuration"]:
                return 200, self._create_configuration(), {}
            case "POST", ["register"] if bearer == REGISTRATION_TOKEN:
                self.tool = json.loads(body)
                return 200, self.tool | {"client_id": CLIENT_ID}, {}
            case "GET", ["keys"]:
                public_key = get_private_key("platform").key.public_key()
                key = jwt.algorithms.RSAAlgorithm.to_jwk(public_key, as_dict=True)
                return 200, {"keys": [key | {"kid": "key-1", "alg": "RS256"}]}, {}
            case "GET", ["activity"]:  # The page of an activity, with the tool in a frame.
                form = render_form(self.tool["initiate_login_uri"], query, target="tool")
                return 200, f'<iframe name="tool" width="700" height="500"></iframe>{form}', {}
            case "GET", ["authorize"] if query["redirect_uri"] in self.tool["redirect_uris"]:
                token = self.sign_claims(self.create_claims(query))
                fields = {"id_token": token, "state": query["state"]}
                return 200, render_form(query["redirect_uri"], fields), {}
            case "POST", ["return"]:
                self.add_content_items(dict(parse_qsl(body))["JWT"])
                return 200, "<p>Added</p>", {}
            case "POST", ["token"]:
                form = dict(parse_qsl(body))
                self.decode_tool_token(form["client_assertion"], f"{self.url}/token")
                self.access_tokens[token := secrets.token_hex()] = form["scope"]
                return 200, {"access_token": token, "expires_in": 3600}, {}
            case "GET", ["members"] if "contextmembership" in scopes:
                stop = int(query.get("start", 0)) + PAGE_SIZE
                link = {"Link": f'<{self.url}/members?start={stop}>; rel="next"'}
                members = list(self.users.values())[stop - PAGE_SIZE : stop]
                return 200, {"members": members}, link if stop < len(self.users) else {}
            case "GET", ["items"] if "lineitem" in scopes:
                items = self.line_items.items()
                return (
                    200,
                    [{"id": f"{self.url}/items/{n}?type_id=1", "tag": t} for n, t in items],
                    {},
                )
            case "POST", ["items", number, "scores"] if f"{SCOPE}score" in scopes:
                return self.score_status or self._save_score(int(number), json.loads(body)), {}, {}
        return 401, {}, {}

    def add_content_items(self, token):
        claims = self.decode_tool_token(token, self.url)
        assert claims[f"{DEEP_LINKING_CLAIM}data"] == "opaque"
        self.content_items = claims[f"{DEEP_LINKING_CLAIM}content_items"]
        for item in self.content_items:
            self.line_items[len(self.line_items) + 1] = item["lineItem"]["tag"]

    def _create_configuration(self):
        return {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/authorize",
            "token_endpoint": f"{self.url}/token",
            "jwks_uri": f"{self.url}/keys",
            "registration_endpoint": f"{self.url}/register",
            "https://purl.imsglobal.org/spec/lti-platform-configuration": {},
        } | self.configuration_overrides

    def _save_score(self, number, score):
        user_id = score["userId"]
        if number not in self.line_items:
            return 404
        if user_id not in self.users or user_id in self.launch_roles:
            return 400
        score["seconds"] = int(datetime.fromisoformat(score["timestamp"]).timestamp())
        if score["seconds"] <= self.scores.get((number, user_id), {}).get("seconds", 0):
            return 409
        if score["gradingProgress"] != "FullyGraded":
            score["scoreGiven"] = None
        self.scores[number, user_id] = score
        return 200

    def _create_handler(platform):
        class Handler(BaseHTTPRequestHandler):
            def handle_request(self):
                url = urlsplit(self.path)
                platform.requests.append((self.command, url.path))
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                bearer = self.headers.get("Authorization", "").removeprefix("Bearer ")
                status, content, headers = platform._route_request(
                    self.command, url.path, dict(parse_qsl(url.query)), body, bearer
                )
                is_html = isinstance(content, str)
                self.send_response(status)
                self.send_header("Content-Type", "text/html" if is_html else "application/json")
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write((content if is_html else json.dumps(content)).encode())

            do_GET = do_POST = handle_request

            def log_message(self, *_):
                pass

        return Handler
