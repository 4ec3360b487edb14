/*
 * refresh.c - pull each registry's image again, and build each layer again.
 *
 * What is stored stays until its successor is whole, and running sessions keep what they have. An
 * image on disk is never read from here: only a start knows the project, in which a session may
 * have planted a link, and a start unpacks it again if it has changed.
 */
#include "sessions/images/refresh.h"

#include "core/base/fd.h"
#include "core/base/text.h"
#include "core/inventory.h"
#include "sessions/images/formula.h"
#include "sessions/images/reference.h"
#include "sessions/images/supply.h"
#include "sessions/launch/configure.h"
#include "sessions/launch/settle.h"

static void add_stale(struct refresh *refresh, const char *image, const char *layer)
{
	for (size_t i = 0; i < refresh->count; i++)
		if (text_equal(refresh->items[i].image, image) &&
		    text_equal(refresh->items[i].layer, layer))
			return;

	struct stale *stale = array_push(refresh->items, refresh->count);

	string_set(&stale->image, image);
	string_set(&stale->layer, layer);
	stale->title = layer ? xasprintf("the layer %s on %s", layer, image ?: "the host's root")
			     : xasprintf("the image %s", image);
}

int refresh_list(struct refresh *refresh, struct error *err)
{
	auto_inventory struct inventory inventory = { 0 };

	if (inventory_take(&inventory, NULL, err) < 0)
		return -1;
	for (size_t i = 0; i < inventory.count; i++) {
		const char *image = json_text(inventory.items[i].about, "reference");

		if (image && reference_is_remote(image))
			add_stale(refresh, image, NULL);
	}
	for (size_t i = 0; i < inventory.count; i++) {
		const cJSON *about = inventory.items[i].about;

		if (json_text(about, "layer"))
			add_stale(refresh, json_text(about, "image"), json_text(about, "layer"));
	}
	return 0;
}

void refresh_done(struct refresh *refresh)
{
	for (size_t i = 0; i < refresh->count; i++) {
		free(refresh->items[i].image);
		free(refresh->items[i].layer);
		free(refresh->items[i].title);
	}
	free(refresh->items);
	*refresh = (struct refresh){ 0 };
}

static bool can_rebuild(const struct stale *stale, struct request *request,
			const struct settings *settings, struct error *err)
{
	auto_formula struct formula formula = { 0 };

	if (formula_find(&formula, stale->layer, settings, "", err) < 0)
		return false;
	if (!stale->image || reference_is_remote(stale->image))
		return true;
	if (supply_resolve(request, settings, false, err) < 0)
		return false;
	if (!request->base.digest)
		fail(err, 0, "its image has changed, so the next start builds it");
	return request->base.digest;
}

int refresh_one(const struct stale *stale, struct error *err)
{
	auto_free char *here = getcwd(NULL, 0);
	auto_settings struct settings *settings = settings_load(here, err);
	auto_request struct request request;
	struct base *base = &request.base;

	request_init(&request);
	if (!settings)
		return -1;
	configure_request(&request, settings, &(struct strlist){ 0 });
	string_set(&base->image, stale->image);
	strlist_done(&base->layers);
	if (settle_request(&request, err) < 0)
		return -1;
	if (stale->layer && !can_rebuild(stale, &request, settings, err))
		return 0;
	if (stale->layer)
		strlist_add(&base->layers, stale->layer);
	base->pull = !stale->layer;
	base->rebuild = stale->layer;
	return supply_resolve(&request, settings, true, err) < 0 ? -1 : 1;
}
