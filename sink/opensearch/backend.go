// Package opensearch keeps an index in OpenSearch or Elasticsearch.
//
// A generation is an index called NAME-sluice-N with a mark in its mapping, and NAME is an alias of
// the live one. Bulks go to an alias that only the current writer knows, so that a late bulk finds
// no target, and a deleted index is not created again by accident.
package opensearch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"sluice/mapping"
	"sluice/sink"
	"sluice/sink/cluster"
)

// object is a JSON object in a request.
type object = map[string]any

type backend struct {
	client *cluster.Client
	config cluster.Config
	// settings is config.Settings, parsed.
	settings object
}

// New returns the store that config describes. It does no I/O.
func New(config cluster.Config) (*cluster.Store, error) {
	if config.ConfigSet != "" {
		return nil, errors.New("config_set is for Solr: OpenSearch and Elasticsearch take settings")
	}
	settings, err := userSettings(config.Settings)
	if err != nil {
		return nil, err
	}
	client, err := cluster.NewClient(config)
	if err != nil {
		return nil, err
	}
	return cluster.NewStore(client, &backend{client: client, config: config, settings: settings}), nil
}

func (b *backend) Describe(ctx context.Context) (string, error) {
	var root struct {
		Version struct{ Distribution, Number string }
	}
	if err := b.client.Call(ctx, http.MethodGet, "/", nil, &root); err != nil {
		return "", err
	}
	if root.Version.Number == "" {
		return "", errors.New("the sink's url is not the root of an OpenSearch or Elasticsearch node")
	}
	if pipeline := b.config.Pipeline; pipeline != "" {
		// Reading pipelines takes a right that using them does not, so only a 404 counts.
		err := b.client.Call(ctx, http.MethodGet, "/_ingest/pipeline/"+url.PathEscape(pipeline), nil, nil)
		if cluster.Status(err) == http.StatusNotFound {
			return "", fmt.Errorf("the cluster has no ingest pipeline %q: create it, or change the sink's pipeline", pipeline)
		}
	}
	return cmp.Or(root.Version.Distribution, "elasticsearch") + " " + root.Version.Number, nil
}

// mark is the part of a mapping's _meta that says that sluice made the index.
type mark struct {
	Index      string `json:"index"`
	Generation int    `json:"generation"`
}

// description is what the cluster says of an index.
type description struct {
	Aliases  map[string]json.RawMessage
	Mappings struct {
		Meta struct{ Sluice mark } `json:"_meta"`
	}
	Settings struct {
		Index struct {
			UUID     string
			Translog struct{ Durability string }
		}
	}
}

// describe returns the indexes that a list of names, aliases and patterns stands for.
func (b *backend) describe(ctx context.Context, names string) (map[string]description, error) {
	const query = "?ignore_unavailable=true&expand_wildcards=all&filter_path=" +
		"*.aliases.*,*.mappings._meta.sluice,*.settings.index.uuid,*.settings.index.translog"
	var indexes map[string]description
	err := b.client.Call(ctx, http.MethodGet, "/"+names+query, nil, &indexes)
	return indexes, err
}

// generationOf returns 0 for an index that sluice did not make. A clone has the mark but not the name.
func (b *backend) generationOf(name string, d description) int {
	if m := d.Mappings.Meta.Sluice; m.Index == b.config.Index && name == b.name(m.Generation) {
		return m.Generation
	}
	return 0
}

func (b *backend) name(generation int) string {
	return cluster.GenerationName(b.config.Index, generation)
}

func (b *backend) Generations(ctx context.Context) (live int, all []int, err error) {
	named, err := b.describe(ctx, b.config.Index)
	if err != nil {
		return 0, nil, err
	}
	for name, d := range named {
		if live = b.generationOf(name, d); live == 0 {
			return 0, nil, cluster.ForeignError(b.config.Index)
		}
	}
	indexes, err := b.describe(ctx, b.config.Index+"-sluice-*")
	for name, d := range indexes {
		if generation := b.generationOf(name, d); generation != 0 {
			all = append(all, generation)
		}
	}
	slices.Sort(all)
	return live, all, err
}

func (b *backend) Create(ctx context.Context, generation int, schema *mapping.Schema) error {
	name := b.name(generation)
	if existing, err := b.describe(ctx, name); err != nil || len(existing) > 0 {
		return cmp.Or(err, cluster.ForeignError(name))
	}
	if err := b.createRecords(ctx); err != nil {
		return err
	}
	tokenizer, err := b.chooseTokenizer(ctx)
	if err != nil {
		return err
	}
	body, err := indexBody(b.config, mark{Index: b.config.Index, Generation: generation}, schema, tokenizer)
	if err != nil {
		return err
	}
	return b.client.Call(ctx, http.MethodPut, "/"+name, body, nil)
}

// chooseTokenizer returns the best that the cluster has. Asking it to cut a text takes fewer rights
// than listing its plugins.
func (b *backend) chooseTokenizer(ctx context.Context) (tokenizer, error) {
	for _, candidate := range pluginTokenizers {
		err := b.client.Call(ctx, http.MethodPost, "/"+recordsAlias+"/_analyze", object{"tokenizer": candidate.index, "text": "中文"}, nil)
		if cluster.Status(err) != http.StatusBadRequest {
			return candidate, err
		}
	}
	return bigramTokenizer, nil
}

func (b *backend) Open(ctx context.Context, generation int) (cluster.Index, error) {
	name := b.name(generation)
	indexes, err := b.describe(ctx, name)
	if err != nil {
		return nil, err
	}
	if b.generationOf(name, indexes[name]) == 0 {
		return nil, cluster.ErrDeleted
	}
	return &index{backend: b, name: name, uuid: indexes[name].Settings.Index.UUID}, nil
}

func (b *backend) Promote(ctx context.Context, generation int) error {
	live, _, err := b.Generations(ctx)
	if err != nil || live == generation {
		return err
	}
	// Where the user has set no interval, the null brings back the server's.
	own, _ := b.settings["settings"].(object)
	if err := b.client.Call(ctx, http.MethodPut, "/"+b.name(generation)+"/_settings", object{refreshInterval: own[refreshInterval]}, nil); err != nil {
		return err
	}
	actions := []object{{"add": object{"index": b.name(generation), "alias": b.config.Index}}}
	if live != 0 {
		actions = append(actions, object{"remove": object{"index": b.name(live), "alias": b.config.Index}})
	}
	return b.changeAliases(ctx, actions)
}

// changeAliases applies all of the actions or none, and returns once every node knows.
func (b *backend) changeAliases(ctx context.Context, actions []object) error {
	var reply struct{ Acknowledged bool }
	if err := b.client.Call(ctx, http.MethodPost, "/_aliases", object{"actions": actions}, &reply); err != nil {
		return err
	}
	if !reply.Acknowledged {
		return fmt.Errorf("%w: not every node has acknowledged a change of aliases", sink.ErrUnavailable)
	}
	return nil
}

func (b *backend) Drop(ctx context.Context, generation int) error {
	switch _, err := b.Open(ctx, generation); {
	case errors.Is(err, sink.ErrLost):
		return nil
	case err != nil:
		return err
	}
	return b.client.Call(ctx, http.MethodDelete, "/"+b.name(generation)+"?ignore_unavailable=true", nil, nil)
}
