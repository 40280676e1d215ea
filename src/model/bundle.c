#include "model/bundle.h"

#include <stdio.h>

short_text prior_label(const bundle *self, const rayfit_prior *prior)
{
    static const char *const kinds[] = {"position", "gravity", "control point", "distance from"};
    short_text out;
    snprintf(out.text, sizeof out.text, "%s %.200s", kinds[prior->kind],
             (prior_is_on_image(prior) ? image_label(self->scene, prior->first)
                                       : id_label(&site_of(self, prior)->id, 0))
                 .text);
    return out;
}

void locate_priors(const bundle *self)
{
    const rayfit_reconstruction *scene = self->scene;
    if (scene->prior_count == 0) return;
    memset(self->sites, 0, scene->prior_count * sizeof *self->sites);
    for (size_t k = 0; k < scene->prior_count; k++) {
        const rayfit_prior *prior = &scene->priors[k];
        if (prior_is_on_image(prior) || prior->first == RAYFIT_NONE) continue;
        const bool is_placed =
            self->roles[prior->first] != POINT_CARRIED &&
            (prior->kind != RAYFIT_PRIOR_DISTANCE || self->roles[prior->second] != POINT_CARRIED);
        memcpy(self->sites[k].place, point_at(scene, prior->first), sizeof self->sites[k].place);
        self->sites[k].id = id_at(scene->point_ids, prior->first);
        self->sites[k].part = is_placed ? self->point_part[prior->first] : RAYFIT_NONE;
    }
    team_merge(self->settings.team, self->sites, scene->prior_count * sizeof *self->sites);
}
