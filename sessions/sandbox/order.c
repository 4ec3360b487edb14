/* order.c - packets with descriptors. Both ends run the same build, so the struct is the format. */
#include "sessions/sandbox/order.h"

#define WIRE_SIZE offsetof(struct order, fd_count)

int order_send(int sock, const struct order *order)
{
	return fd_send(sock, order, WIRE_SIZE, order->fds, order->fd_count) < 0 ? -1 : 0;
}

int order_send_file(int sock, struct order order, const void *bytes, size_t len)
{
	auto_fd int file = fd_from_bytes("order", bytes, len);

	if (file < 0)
		return -1;
	order.fds[0] = file;
	order.fd_count = 1;
	return order_send(sock, &order);
}

int order_receive(int sock, struct order *order)
{
	ssize_t n = fd_receive(sock, order, WIRE_SIZE, order->fds, &order->fd_count);

	/* A peer that left with orders unread resets the socket once; what it sent is still there.
	 */
	if (n < 0 && errno == ECONNRESET)
		n = fd_receive(sock, order, WIRE_SIZE, order->fds, &order->fd_count);
	for (size_t i = order->fd_count; i < FD_PASS_MAX; i++)
		order->fds[i] = -1;
	if (n == WIRE_SIZE && (unsigned)order->type < ORDER_TYPES) {
		order->error.text[sizeof(order->error.text) - 1] = '\0';
		order->error.hint[sizeof(order->error.hint) - 1] = '\0';
		return 0;
	}
	order_done(order);
	if (n >= 0)
		errno = n ? EPROTO : ECONNRESET;
	return -1;
}

void order_done(struct order *order)
{
	while (order->fd_count)
		drop_fd(&order->fds[--order->fd_count]);
}
