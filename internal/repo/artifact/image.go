package artifact

import (
	"encoding/json"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// folderAnnotation holds the site's path from the root of the Git repository.
const folderAnnotation = "dev.sluice.folder"

// revisionMark stands between the branch and the commit in a revision, as Flux writes it.
const revisionMark = "@sha1:"

// Image is an OCI image manifest, and those of its blobs that the registry may lack.
type Image struct {
	Manifest []byte
	Blobs    [][]byte
}

// Digest returns the manifest's.
func (i Image) Digest() string { return blob.Sum(i.Manifest) }

func describe(mediaType string, data []byte) oci.Descriptor {
	return oci.Descriptor{MediaType: mediaType, Digest: digest.Digest(blob.Sum(data)), Size: int64(len(data))}
}

// newImage has the media types of a container image, which every registry takes. Argo CD refuses Flux's own.
func newImage(layers []oci.Descriptor, diffIDs []digest.Digest, annotations map[string]string, blobs ...[]byte) Image {
	config, _ := json.Marshal(oci.Image{RootFS: oci.RootFS{Type: "layers", DiffIDs: diffIDs}}) // Strings always encode.
	manifest, _ := json.Marshal(oci.Manifest{
		Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: oci.MediaTypeImageManifest,
		Config: describe(oci.MediaTypeImageConfig, config), Layers: layers, Annotations: annotations,
	})
	return Image{manifest, append(blobs, config)}
}

// Origin is the folder in Git that an artifact mirrors.
type Origin struct {
	URL, Branch string
	// Folder starts from the root of the Git repository.
	Folder string
}

// OriginOf returns the origin of a site's artifact.
func OriginOf(remote v1alpha1.GitRemote, site string) Origin {
	return Origin{remote.URL, remote.Branch, path.Join(ledger.Directory(remote), site)}
}

// SameBranch reports whether two origins are on one branch of one Git repository.
func (o Origin) SameBranch(other Origin) bool {
	return o.Branch == other.Branch && ledger.SameRepository(v1alpha1.GitRemote{URL: o.URL}, v1alpha1.GitRemote{URL: other.URL})
}

// Image returns the artifact of a folder at a commit. It has no time, so that it can be made again with the same digest.
func (l Layer) Image(from Origin, commit string) Image {
	annotations := map[string]string{
		oci.AnnotationSource: from.URL, oci.AnnotationRevision: from.Branch + revisionMark + commit, folderAnnotation: from.Folder,
	}
	layer := describe(oci.MediaTypeImageLayerGzip, l.gzipped)
	return newImage([]oci.Descriptor{layer}, []digest.Digest{digest.Digest(l.diffID)}, annotations, l.gzipped)
}

// Claimed returns what a manifest says of its origin. Only Sluice's name a Folder.
func Claimed(manifest []byte) (_ Origin, commit string) {
	var m oci.Manifest
	_ = json.Unmarshal(manifest, &m) // Anything else claims nothing.
	branch, commit, _ := strings.Cut(m.Annotations[oci.AnnotationRevision], revisionMark)
	if !plumbing.IsHash(commit) {
		commit = ""
	}
	return Origin{m.Annotations[oci.AnnotationSource], branch, m.Annotations[folderAnnotation]}, commit
}
