// budget_peer.js - a provider and its client, over HTTP/1.1, HTTP/2 or a WebSocket.
//
//   serve ADDRESS PEM DIR   logs each request's text to DIR/requests. It starts its answer to
//                           "slow" at once, and finishes it when DIR/go exists. It closes its
//                           connections at the request "close".
//   ask PROTOCOL            on one connection, sends each text that appears as the file ./ask, and
//                           adds it to ./answered once it has the whole answer.
const fs = require("fs"), http2 = require("http2"), https = require("https");

const HOST = "api.anthropic.com", PADDING = " ".repeat(100), LONG = Buffer.alloc(8 << 20);
const PING = Buffer.from([0x89, 0]), PONG = Buffer.from([0x8a, 0x80, 0, 0, 0, 0]);
const DONE = Buffer.from([0x81, 1, 46]);

async function exists(path) {
	while (!fs.existsSync(path)) await new Promise((resolve) => setTimeout(resolve, 10));
}

function serve(address, pem, dir) {
	const log = (text) => fs.appendFileSync(`${dir}/requests`, `${text}\n`);
	const key = fs.readFileSync(pem), sockets = [];
	const server = http2.createSecureServer({ key, cert: key, allowHTTP1: true }, async (request, response) => {
		log(request.url.slice(1));
		request.resume();
		if (request.url === "/close") sockets.splice(0).forEach((socket) => socket.destroy());
		response.write(".");
		if (request.url === "/slow") await exists(`${dir}/go`);
		response.end(request.url === "/slow" ? LONG : "");
	});

	server.on("secureConnection", (socket) => sockets.push(socket));
	server.on("upgrade", (request, socket) => {
		socket.write("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n");
		socket.on("error", () => {}).on("data", async (frame) => {
			const text = frame.subarray(6).toString().trim();

			if (text) log(text);
			if (text === "slow") await exists(`${dir}/go`);
			socket.write(text === "slow" ? PING : DONE);
		});
	});
	server.listen(443, address);
}

const clients = {
	async http1() {
		const agent = new https.Agent({ keepAlive: true, maxSockets: 1 });

		return (text, done) => https.request({ host: HOST, path: `/${text}`, method: "POST", agent },
			(response) => response.resume().on("end", done)).end(PADDING);
	},
	async http2() {
		const session = http2.connect(`https://${HOST}`);

		return (text, done) => session.request({ ":path": `/${text}`, ":method": "POST" })
			.resume().on("end", done).end(PADDING);
	},
	async websocket() {
		const headers = { Upgrade: "websocket", Connection: "Upgrade" };
		const socket = await new Promise((resolve) =>
			https.get({ host: HOST, headers }).on("upgrade", (response, upgraded) => resolve(upgraded)));
		let finish;

		socket.on("data", (frame) => frame.equals(PING) ? socket.write(PONG) : finish());
		return (text, done) => {
			finish = done;
			socket.write(Buffer.concat([Buffer.from([0x81, 0x80 | 100, 0, 0, 0, 0]), Buffer.from(text.padEnd(100))]));
		};
	},
};

async function ask(protocol) {
	const send = await clients[protocol]();

	for (;;) {
		await exists("ask");

		const text = fs.readFileSync("ask", "utf8").trim();

		fs.unlinkSync("ask");
		await new Promise((done) => send(text, done));
		fs.appendFileSync("answered", `${text}\n`);
	}
}

({ serve, ask })[process.argv[2]](...process.argv.slice(3));
