#include "util/object_json.h"

static const char *key_of(const struct member *member)
{
    return member->key ? member->key : member->name;
}

static void *place_of(const void *object, const struct member *member)
{
    return (char *)object + member->offset;
}

static json_t *write_member(const struct member *member, const void *place);

static json_t *write_list(const struct member *member, const void *place)
{
    json_t *list = member->type == MEMBER_MAP ? json_object() : json_array();
    if (member->type == MEMBER_NUMBERS) {
        list_foreach (number, *(const struct numbers *)place)
            json_array_append_new(list, json_integer(number));
        return list;
    }
    list_foreach (item, *(const struct objects *)place) {
        const struct member *pair = member->type == MEMBER_MAP ? member->shape->members : NULL;
        if (pair)
            json_object_set_new(list, *(char **)place_of(item, &pair[0]),
                                write_member(&pair[1], place_of(item, &pair[1])));
        else
            json_array_append_new(list, member->shape ? object_to_json(item) : json_text(item));
    }
    return list;
}

static json_t *write_member(const struct member *member, const void *place)
{
    switch (member->type) {
    case MEMBER_FLAG:
        return json_boolean(*(const bool *)place);
    case MEMBER_INTEGER:
        return json_integer(*(const int64_t *)place);
    case MEMBER_REAL:
        return json_real(*(const double *)place);
    case MEMBER_TEXT:
        return json_text(*(char *const *)place);
    case MEMBER_CHOICE:
        return json_text(member->words[*(const int *)place]);
    case MEMBER_ROW:
        return json_text(**(char *const *const *)place);
    case MEMBER_OBJECT:
        return object_to_json(*(void *const *)place);
    default:
        return write_list(member, place);
    }
}

static bool is_zeroed(const struct member *member, const void *place)
{
    size_t size = member->type == MEMBER_FLAG     ? sizeof(bool)
                  : member->type == MEMBER_CHOICE ? sizeof(int)
                                                  : sizeof(void *);
    return memcmp(place, &(uint64_t){0}, size) == 0;
}

json_t *object_to_json(const void *object)
{
    if (!object)
        return json_null();
    const struct shape *shape = object_shape(object);
    json_auto_t *unknown = json_loads(*object_unknown(object), 0, NULL);
    json_t *json = json_object();
    for (const struct member *member = shape->members; member < shape->members + shape->count; member++) {
        bool zeroed = is_zeroed(member, place_of(object, member));
        if (member->presence == UNSTORED ||
            (zeroed && (member->presence == OPTIONAL || json_object_get(unknown, key_of(member)))))
            continue;
        json_auto_t *value = write_member(member, place_of(object, member));
        if (member->presence != UNLESS_NEGATIVE || json_number_value(value) >= 0)
            json_object_set(json, key_of(member), value);
    }
    json_object_update_missing(json, unknown);
    return json;
}

static bool read_member(const struct member *member, const json_t *json, void *place);

static bool read_map(const struct shape *shape, const json_t *json, struct objects *list)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)json, key, value) {
        void *pair = list_add(list, object_new(shape, NULL));
        text_set(place_of(pair, &shape->members[0]), key);
        read_member(&shape->members[1], value, place_of(pair, &shape->members[1]));
    }
    return json_is_object(json);
}

static bool read_list(const struct member *member, const json_t *json, void *place)
{
    struct objects *list = place;
    if (!json_is_array(json))
        return false;
    list->items = g_new0(void *, 1);
    for (size_t i = 0; i < json_array_size(json); i++) {
        const json_t *item = json_array_get(json, i);
        if (member->type == MEMBER_NUMBERS)
            list_add((struct numbers *)place, json_integer_value(item));
        else if (member->shape ? json_is_object(item) : json_is_string(item))
            list_add(list, member->shape ? object_from_json(member->shape, item)
                                         : g_strdup(json_string_value(item)));
    }
    return true;
}

static bool read_member(const struct member *member, const json_t *json, void *place)
{
    const char *text = json_string_value(json);
    switch (member->type) {
    case MEMBER_FLAG:
        *(bool *)place = member->presence == ASSUMED ? !json_is_false(json) : json_is_true(json);
        return json_is_boolean(json);
    case MEMBER_INTEGER:
        *(int64_t *)place =
            !json_is_integer(json) && member->presence == UNLESS_NEGATIVE ? -1 : json_integer_value(json);
        return json_is_integer(json);
    case MEMBER_REAL:
        *(double *)place =
            !json_is_number(json) && member->presence == UNLESS_NEGATIVE ? -1 : json_number_value(json);
        return json_is_number(json);
    case MEMBER_TEXT:
        if (text)
            text_set(place, text);
        return text != NULL;
    case MEMBER_CHOICE:
        for (int i = 0; member->words[i]; i++)
            *(int *)place = text_equals(member->words[i], text) ? i : *(int *)place;
        return text && g_strv_contains(member->words, text);
    case MEMBER_ROW:
        *(const void **)place = member->row_named(text ? text : "");
        return true;
    case MEMBER_OBJECT:
        return (*(void **)place = object_from_json(member->shape, json)) != NULL;
    case MEMBER_MAP:
        return read_map(member->shape, json, place);
    default:
        return read_list(member, json, place);
    }
}

void *object_from_json(const struct shape *shape, const json_t *json)
{
    if (!json_is_object(json))
        return NULL;
    void *object = object_new(shape, NULL);
    json_auto_t *unknown = json_copy((json_t *)json);
    for (const struct member *member = shape->members; member < shape->members + shape->count; member++) {
        const json_t *value = json_object_get(json, key_of(member));
        if (member->presence != UNSTORED &&
            (read_member(member, value, place_of(object, member)) || json_is_null(value)))
            json_object_del(unknown, key_of(member));
    }
    if (json_object_size(unknown))
        *object_unknown(object) = json_dumps(unknown, 0);
    return object;
}

char *object_unread(const void *object, const char *key)
{
    json_auto_t *unknown = json_loads(*object_unknown(object), 0, NULL);
    const json_t *value = json_object_get(unknown, key);
    return json_is_string(value) ? g_strdup(json_string_value(value))
                                 : json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

void object_keep_unread(void *object, const void *other)
{
    json_auto_t *all = json_loads(*object_unknown(other), 0, NULL);
    json_auto_t *own = json_loads(*object_unknown(object), 0, NULL);
    if (!all)
        return;
    json_object_update(all, own);
    g_free(*object_unknown(object));
    *object_unknown(object) = json_dumps(all, 0);
}
